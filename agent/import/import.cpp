#include "agent/import/import.h"

#include <fmt/format.h>

#include "agent/import/formats.h"
#include "protocol/ops/driver_command.h"
#include "workloads/input/file.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

using input::contains;

ImportFormat detect(std::string_view text, const input::Diagnostics& diagnostics) {
  input::LineReader lines(text);
  bool is_empty = true;
  bool seen_object = false;
  while (const std::optional<input::Line> line = lines.next()) {
    is_empty = false;
    if (!seen_object && line->text.starts_with('{')) {
      seen_object = true;
      if (contains(text, R"("benchmarks")")) return ImportFormat::google_benchmark;
      if (contains(text, R"("format")") && contains(text, R"("problem")")) {
        throw diagnostics.error("is already a run document; send it with `convwatch-agent submit`");
      }
    }
    if (is_find_db_record(line->text)) return ImportFormat::miopen_find_db;
    if (!driver_operation(line->text).empty() || contains(line->text, "GPU Kernel Time ")) {
      return ImportFormat::miopen_driver;
    }
  }
  if (is_empty) throw diagnostics.error("is empty");
  throw diagnostics.error(
      "is not MIOpenDriver output, a MIOpen find-db or Google Benchmark's JSON (--benchmark_format=json)");
}

void check_size(const std::vector<Result>& results, const input::Diagnostics& diagnostics) {
  if (results.empty()) throw diagnostics.error("holds no result");
  const auto require = [&](std::size_t count, std::size_t limit, std::string_view what) {
    if (count <= limit) return;
    throw diagnostics.error(
        fmt::format("has more than the {} {} that a run can hold; split it", limit, what));
  };
  std::size_t candidates = 0;
  std::size_t samples = 0;
  for (const Result& result : results) {
    require(result.candidates.size(), run_limits::kCandidates, "solvers for one problem");
    candidates += result.candidates.size();
    samples += result.time_ms.size();
    for (const Measurement& candidate : result.candidates) samples += candidate.time_ms.size();
  }
  require(results.size(), run_limits::kResults, "results");
  require(candidates, run_limits::kTotalCandidates, "candidates");
  require(samples, run_limits::kTotalSamples, "times");
}

}  // namespace

Imported import_content(std::string content, std::string_view path, ImportFormat format) {
  const std::string text = input::decode(std::move(content), path);
  input::Diagnostics diagnostics(path);
  if (format == ImportFormat::automatic) format = detect(text, diagnostics);
  const auto read = format == ImportFormat::miopen_driver    ? read_driver_log
                    : format == ImportFormat::miopen_find_db ? read_find_db
                                                             : read_google_benchmark;
  Imported imported = read(text, path, diagnostics);
  check_size(imported.results, diagnostics);
  imported.format = format;
  imported.warnings = diagnostics.warnings();
  return imported;
}

Imported import_file(const std::string& path, ImportFormat format) {
  return import_content(input::read_file(path), path, format);
}

}  // namespace convwatch::agent
