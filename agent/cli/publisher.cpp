#include "agent/cli/publisher.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>

#include "agent/cli/console.h"
#include "agent/client/api.h"
#include "agent/client/files.h"
#include "agent/report/cells.h"
#include "agent/report/run_report.h"
#include "protocol/run_json.h"

namespace convwatch::agent {
namespace {

constexpr std::size_t kMaxIncidents = 10;
constexpr std::size_t kMarkdownRows = 200;

std::vector<std::string> suspects(const Judgement& judgement) {
  std::vector<std::string> problems;
  for (const Finding& finding : judgement.findings) {
    if (finding.is_suspect()) problems.push_back(finding.problem);
  }
  return problems;
}

std::string markdown_report(std::span<const JudgedRun> runs) {
  Page page(Markup::markdown);
  for (const JudgedRun& judged : runs) {
    if (judged.judgement) report_judgement(page, *judged.judgement);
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

Publisher::Publisher(Destination destination) : destination_(std::move(destination)) {
  require_writable(destination_.out, "--out");
  require_writable(destination_.markdown, "--markdown");
  require_writable(destination_.junit, "--junit");
  if (destination_.server.url.empty()) return;
  server_.emplace(connect(destination_.server));
  courier_.emplace(*server_, destination_.spool, destination_.retries, say, interrupted());
}

void Publisher::show(std::string_view text) const {
  const bool taken = destination_.out == "-" || destination_.markdown == "-" || destination_.junit == "-";
  (taken ? std::cerr : std::cout) << text << std::flush;
}

void Publisher::publish(Run run, std::string_view json, std::string_view shown, const Rerun& rerun) {
  if (!destination_.out.empty() && !attempt([&] { write_file(destination_.out, json); }) && !courier_) {
    say("the run follows on standard output");
    print(json);
  }
  show(shown);
  std::optional<Judgement> judgement;
  if (courier_) attempt([&] { judgement = submit(run, json, rerun); });
  conclude(std::move(run), std::move(judgement));
}

void Publisher::send_spool() {
  attempt([&] { courier_->flush(); });
  const std::vector<Courier::Late> delivered = courier_->take_late();
  show("Delivered " + counted(delivered.size(), "spooled run") + ".\n");
  for (const Courier::Late& late : delivered)
    conclude(late.run, Judgement{late.receipt.url, late.receipt.findings});
}

Exit Publisher::finish() {
  if (!destination_.markdown.empty())
    attempt([&] { write_file(destination_.markdown, markdown_report(runs_)); });
  if (!destination_.junit.empty()) attempt([&] { write_file(destination_.junit, junit_report(runs_)); });
  if (failed_) return Exit::cannot_run;
  const bool clean =
      std::ranges::all_of(runs_, [](const JudgedRun& judged) { return judged.objections.empty(); });
  return clean ? Exit::pass : Exit::regression;
}

bool Publisher::attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const std::runtime_error& error) {
    say(error.what());
    failed_ = true;
    return false;
  }
}

Judgement Publisher::submit(const Run& run, std::string_view json, const Rerun& rerun) {
  const Receipt receipt = courier_->deliver(json);
  Judgement judgement{receipt.url};
  for (const Courier::Late& late : courier_->take_late()) {
    say("delivered an earlier run from the spool, verdict " + std::string(name_of(late.receipt.verdict)) +
        ": " + late.receipt.url);
    // A regression that a late night raised is not raised again tonight, and no gate has seen it yet.
    const bool same_history = late.run.target == run.target && late.run.suite == run.suite &&
                              late.run.branch == kMainBranch && run.branch == kMainBranch;
    if (same_history) judgement.add(late.receipt);
  }
  judgement.add(receipt);
  attempt([&] {
    while (rerun && !suspects(judgement).empty()) {
      const std::optional<Run> again = rerun(suspects(judgement));
      if (!again) break;
      judgement.add(courier_->deliver(to_json(*again)));
    }
  });
  return judgement;
}

void Publisher::find_still_open(const Run& run, Judgement& judgement) const {
  std::set<std::string_view> problems;
  for (const Result& result : run.results) problems.insert(result.problem);
  std::set<std::pair<std::string_view, std::string_view>> reported;
  for (const Finding& finding : judgement.findings) {
    if (finding.is_alarm()) reported.emplace(finding.problem, finding.kind);
  }
  for (const Finding& finding : api::unresolved_findings(*server_, run.target)) {
    const bool ours = problems.contains(finding.problem) || (finding.kind == "missing" && !run.partial);
    if (ours && finding.is_alarm() && !reported.contains({finding.problem, finding.kind})) {
      judgement.still_open.push_back(finding);
    }
  }
}

void Publisher::explain(Judgement& judgement) const {
  std::set<std::int64_t> seen;
  try {
    for (const auto* findings : {&judgement.findings, &judgement.still_open}) {
      for (const Finding& finding : *findings) {
        if (!finding.incident || (!finding.confirmed && !finding.open)) continue;
        if (seen.size() == kMaxIncidents || !seen.insert(*finding.incident).second) continue;
        judgement.incidents.emplace_back(*finding.incident, api::incident(*server_, *finding.incident));
      }
    }
  } catch (const ServerError& error) {
    // A token may submit without being allowed to read; the findings still speak for themselves.
    say(std::string("no incident summary: ") + error.what());
  }
}

void Publisher::conclude(Run run, std::optional<Judgement> judgement) {
  if (judgement) {
    if (destination_.fail_on == FailOn::open) attempt([&] { find_still_open(run, *judgement); });
    explain(*judgement);
    Page page(Markup::text);
    report_judgement(page, *judgement);
    show("\n" + page.str());
  }
  std::vector<Objection> found = objections(run.results, judgement, destination_.fail_on);
  runs_.push_back({std::move(run), std::move(judgement), std::move(found)});
}

}  // namespace convwatch::agent
