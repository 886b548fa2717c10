#include "agent/cli/console.h"
#include "agent/cli/run_files.h"
#include "agent/report/benchmark_json.h"
#include "agent/report/run_report.h"

namespace convwatch::agent {

Exit execute(const ShowCommand& command) {
  const Run run = load_run(command.file);
  if (command.driver_commands || command.benchmark_json) {
    print(command.driver_commands ? driver_commands(run) : benchmark_json(run));
    return Exit::pass;
  }
  Page page(Markup::text);
  report_results(page, run, run.results.size());
  report_summary(page, run);
  print(page.str());
  return Exit::pass;
}

}  // namespace convwatch::agent
