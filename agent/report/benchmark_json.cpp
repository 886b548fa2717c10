#include "agent/report/benchmark_json.h"

#include <benchmark/benchmark.h>

#include <sstream>

#include "agent/report/cells.h"
#include "protocol/ops/facts.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

using Entry = benchmark::BenchmarkReporter::Run;

// One entry, not one for each sample: problems differ in their number of samples from run to run, and
// compare.py would weigh its overall mean by that.
Entry entry_of(const Result& result, std::int64_t index) {
  const ProblemFacts facts = facts_of(result.problem);
  const double seconds = median(result.time_ms) / 1000;
  Entry entry;
  entry.run_name.function_name = one_line(facts.operation == kBenchOperation ? facts.label : result.problem);
  entry.family_index = index;
  entry.per_family_instance_index = 0;
  entry.repetition_index = 0;
  entry.repetitions = 1;
  entry.iterations = std::ssize(result.time_ms);
  entry.time_unit = benchmark::kMicrosecond;  // compare.py prints whole numbers
  entry.real_accumulated_time = entry.cpu_accumulated_time = seconds * static_cast<double>(entry.iterations);
  entry.report_label = result.layer;
  if (!result.solver.id.empty()) {
    entry.report_label += (result.layer.empty() ? "solver " : ", solver ") + solver_label(result.solver);
  }
  entry.report_label = one_line(entry.report_label);
  if (facts.flops) entry.counters["flops_per_second"] = *facts.flops / seconds;
  return entry;
}

}  // namespace

// The library keeps one context for the whole process, so a process writes one such report.
std::string benchmark_json(const Run& run) {
  std::vector<Entry> entries;
  for (const Result& result : run.results) {
    if (result.status == Status::ok) entries.push_back(entry_of(result, std::ssize(entries)));
  }
  const StringMap context{{"target", run.target},
                          {"suite", run.suite},
                          {"build", run.build.label},
                          {"build_date", format_timestamp(run.build.date)},
                          {"results_not_ok", std::to_string(run.results.size() - entries.size())}};
  for (const auto& [name, value] : context) benchmark::AddCustomContext(name, one_line(value));
  benchmark::BenchmarkReporter::Context::executable_name = "convwatch-agent";

  std::ostringstream out;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&out);
  reporter.ReportContext({});
  reporter.ReportRuns(entries);
  reporter.Finalize();
  return std::move(out).str();
}

}  // namespace convwatch::agent
