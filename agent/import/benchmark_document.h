#pragma once

#include <functional>
#include <string_view>

#include "agent/import/json.h"
#include "workloads/input/diagnostics.h"

namespace convwatch::agent {

struct BenchmarkDocument {
  foreign_json::Json context = foreign_json::Json::object();
  bool is_cut_short = false;  // as by a crash; every entry that was finished has been read
};

using TakeEntry = std::function<void(const foreign_json::Json& entry, std::size_t line)>;

// Reads the JSON of Google Benchmark, which may sit in a CI log, and hands over each entry of "benchmarks" as
// it ends. Entries and the context lose their arrays and objects. Throws InputError.
BenchmarkDocument read_benchmark_document(std::string_view text, input::Diagnostics& diagnostics,
                                          const TakeEntry& take);

}  // namespace convwatch::agent
