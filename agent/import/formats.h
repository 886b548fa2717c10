#pragma once

#include <string>
#include <string_view>

#include "agent/import/import.h"
#include "workloads/input/diagnostics.h"

// One reader for each format. Each takes decoded text, and leaves `format` and `warnings` to its caller.
namespace convwatch::agent {

Imported read_driver_log(std::string_view text, std::string_view path, input::Diagnostics& diagnostics);
Imported read_find_db(std::string_view text, std::string_view path, input::Diagnostics& diagnostics);
Imported read_google_benchmark(std::string_view text, std::string_view path, input::Diagnostics& diagnostics);
Imported read_test_perf(std::string_view text, std::string_view path, input::Diagnostics& diagnostics);

bool is_test_perf_header(std::string_view line);

}  // namespace convwatch::agent
