#include "agent/import/import.h"

#include <fmt/format.h>

#include "agent/import/formats.h"
#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"
#include "workloads/input/file.h"
#include "workloads/input/kinds.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

using input::contains;

ImportFormat detect(std::string_view text, const input::Diagnostics& diagnostics) {
  input::LineReader lines(text);
  bool is_empty = true;
  bool seen_object = false;
  bool is_suite = false;
  while (const std::optional<input::Line> line = lines.next()) {
    is_empty = false;
    if (!seen_object && line->text.starts_with('{')) {
      seen_object = true;
      if (contains(text, R"("benchmarks")")) return ImportFormat::google_benchmark;
      if (input::is_run_document(text)) {
        throw diagnostics.error("is already a run document; send it with `convwatch-agent submit`");
      }
    }
    if (is_test_perf_header(line->text)) return ImportFormat::miopen_test_perf;
    is_suite = is_suite || input::is_onednn_record(line->text) || input::is_descriptor(line->text) ||
               is_of_known_operation(line->text);
    if (input::is_find_db_record(line->text)) return ImportFormat::miopen_find_db;
    if (!driver_operation(line->text).empty() || contains(line->text, "GPU Kernel Time ")) {
      return ImportFormat::miopen_driver;
    }
  }
  if (is_empty) throw diagnostics.error("is empty");
  if (is_suite) throw diagnostics.error("is a suite of layers; use run or list");
  throw diagnostics.error(
      "is not MIOpenDriver output, a CSV of test_perf.py, a MIOpen find-db or Google Benchmark's JSON "
      "(--benchmark_format=json)");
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
  const auto read = format == ImportFormat::miopen_driver      ? read_driver_log
                    : format == ImportFormat::miopen_find_db   ? read_find_db
                    : format == ImportFormat::miopen_test_perf ? read_test_perf
                                                               : read_google_benchmark;
  Imported imported = read(text, path, diagnostics);
  check_size(imported.results, diagnostics);
  imported.format = format;
  for (Imported& other : imported.other_builds) {
    check_size(other.results, diagnostics);
    other.format = format;
  }
  imported.warnings = diagnostics.warnings();
  return imported;
}

Imported import_file(const std::string& path, ImportFormat format) {
  return import_content(input::read_file(path), path, format);
}

}  // namespace convwatch::agent
