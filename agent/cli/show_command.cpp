#include "agent/cli/console.h"
#include "agent/cli/run_files.h"
#include "agent/report/run_report.h"

namespace convwatch::agent {

Exit execute(const ShowCommand& command) {
  const Run run = load_run(command.file);
  if (command.driver_commands) {
    print(driver_commands(run));
    return Exit::pass;
  }
  Page page(Markup::text);
  report_results(page, run, run.results.size());
  report_summary(page, run);
  print(page.str());
  return Exit::pass;
}

}  // namespace convwatch::agent
