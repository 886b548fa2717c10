#include <algorithm>

#include "agent/cli/console.h"
#include "agent/cli/publisher.h"
#include "agent/cli/run_files.h"
#include "agent/client/files.h"
#include "agent/report/run_report.h"

namespace convwatch::agent {

Exit execute(const SubmitCommand& command) {
  Publisher publisher(command.destination);

  // Every file is checked before any is sent, and the oldest build goes first, so that each verdict is the
  // one that its night would have had.
  std::vector<std::pair<Run, std::string>> documents;
  for (const std::string& file : command.files) {
    std::string json = read_file(file);
    Run run = parse_run_file(file, json);
    documents.emplace_back(std::move(run), std::move(json));
  }
  std::ranges::stable_sort(documents, {}, [](const auto& document) { return document.first.build.date; });

  catch_interrupts();
  if (documents.empty()) publisher.send_spool();
  const char* gap = "";
  for (auto& [run, json] : documents) {
    if (interrupted()) throw CannotRun("interrupted before every file was sent");
    Page page(Markup::text);
    report_summary(page, run);
    publisher.publish(std::move(run), json, std::exchange(gap, "\n") + page.str());
  }
  return publisher.finish();
}

}  // namespace convwatch::agent
