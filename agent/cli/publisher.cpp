#include "agent/cli/publisher.h"

#include <cstdlib>
#include <iostream>

#include "agent/cli/console.h"
#include "agent/client/files.h"
#include "agent/report/benchmark_json.h"
#include "agent/report/cells.h"
#include "agent/report/junit.h"
#include "agent/report/run_report.h"

namespace convwatch::agent {
namespace {

constexpr std::size_t kMarkdownRows = 200;

std::string markdown_report(std::span<const JudgedRun> runs) {
  Page page(Markup::markdown);
  for (const JudgedRun& judged : runs) {
    if (judged.assessment) report_assessment(page, judged.run, *judged.assessment);
    report_summary(page, judged.run);
    report_results(page, judged.run, kMarkdownRows);
  }
  return page.str();
}

}  // namespace

Http connect(const ServerOptions& server) {
  const char* token = std::getenv("CONVWATCH_TOKEN");
  return {{server.url, token != nullptr ? token : "", server.ca_file}, interrupted()};
}

Publisher::Publisher(Destination destination)
    : destination_(std::move(destination)), gate_(destination_.fail_on, say) {
  require_writable(destination_.out, "--out");
  require_writable(destination_.benchmark_json, "--benchmark-json");
  require_writable(destination_.markdown, "--markdown");
  require_writable(destination_.junit, "--junit");
  if (destination_.server.url.empty()) return;
  gate_.use_server(connect(destination_.server), destination_.spool, destination_.retries, interrupted());
}

void Publisher::show(std::string_view text) const {
  const bool taken = destination_.out == "-" || destination_.benchmark_json == "-" ||
                     destination_.markdown == "-" || destination_.junit == "-";
  (taken ? std::cerr : std::cout) << text << std::flush;
}

void Publisher::publish(Run run, std::string_view json, std::string_view shown, const Gate::Rerun& rerun) {
  if (!destination_.out.empty() && !gate_.attempt([&] { write_file(destination_.out, json); }) &&
      !gate_.has_server()) {
    say("the run follows on standard output");
    print(json);
  }
  if (!destination_.benchmark_json.empty())
    gate_.attempt([&] { write_file(destination_.benchmark_json, benchmark_json(run)); });
  show(shown);
  show_verdict(gate_.judge(std::move(run), json, rerun));
}

void Publisher::send_spool() {
  const std::span<const JudgedRun> delivered = gate_.judge_spool();
  show("Delivered " + counted(delivered.size(), "spooled run") + ".\n");
  for (const JudgedRun& judged : delivered) show_verdict(judged);
}

Exit Publisher::finish() {
  if (!destination_.markdown.empty())
    gate_.attempt([&] { write_file(destination_.markdown, markdown_report(gate_.runs())); });
  if (!destination_.junit.empty())
    gate_.attempt([&] { write_file(destination_.junit, junit_report(gate_.runs())); });
  const Gate::Outcome outcome = gate_.outcome();
  if (outcome == Gate::Outcome::undecided) return Exit::cannot_run;
  return outcome == Gate::Outcome::pass ? Exit::pass : Exit::regression;
}

void Publisher::show_verdict(const JudgedRun& judged) const {
  if (!judged.assessment) return;
  Page page(Markup::text);
  report_assessment(page, judged.run, *judged.assessment);
  show("\n" + page.str());
}

}  // namespace convwatch::agent
