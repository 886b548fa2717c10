#include "agent/cli/console.h"
#include "agent/cli/identity.h"
#include "agent/cli/publisher.h"
#include "agent/cli/run_files.h"
#include "agent/report/run_report.h"
#include "protocol/run_json.h"

namespace convwatch::agent {

Exit execute(const ImportCommand& command) {
  constexpr std::size_t kMaxRows = 100;
  validate(command.identity);
  Destination destination = command.destination;
  if (destination.server.url.empty()) {
    // Only a conversion: the document has to go somewhere, and what it holds is no failure.
    if (destination.out.empty()) destination.out = "-";
    if (!destination.fail_on) destination.fail_on = FailOn::never;
  }
  Publisher publisher(destination);

  Imported imported = import_file(command.file, command.format);
  const bool names_device = !imported.target.empty() || !command.identity.target.empty();
  Run run = run_from(std::move(imported), command.identity);
  if (!names_device)
    say("the file does not name its device, so the target is " + run.target + "; set it with --target");

  Page page(Markup::text);
  report_results(page, run, run.results.size() <= kMaxRows ? kMaxRows : 0);
  report_summary(page, run);
  const std::string json = to_json(run);
  catch_interrupts();
  publisher.publish(std::move(run), json, page.str());
  return publisher.finish();
}

}  // namespace convwatch::agent
