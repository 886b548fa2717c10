#include "agent/gate/gate.h"

#include <algorithm>
#include <set>

#include "agent/client/api.h"
#include "protocol/run_json.h"

namespace convwatch::agent {
namespace {

constexpr std::size_t kMaxIncidents = 10;

std::vector<std::string> suspects(const Assessment& assessment) {
  std::vector<std::string> problems;
  for (const Finding& finding : assessment.findings) {
    // A rerun is partial, and so has no step time.
    if (finding.is_suspect() && !finding.problem.starts_with(kStepPrefix))
      problems.push_back(finding.problem);
  }
  return problems;
}

}  // namespace

void Gate::use_server(Http server, const std::filesystem::path& spool, int retries,
                      const std::atomic<bool>& interrupted) {
  server_.emplace(std::move(server));
  courier_.emplace(*server_, spool, retries, say_, interrupted);
}

const JudgedRun& Gate::judge(Run run, std::string_view json, const Rerun& rerun) {
  std::optional<Assessment> assessment;
  if (courier_) attempt([&] { assessment = submit(run, json, rerun); });
  conclude(std::move(run), std::move(assessment));
  return runs_.back();
}

std::span<const JudgedRun> Gate::judge_spool() {
  const std::size_t earlier = runs_.size();
  attempt([&] { courier_->flush(); });
  for (Courier::Late& late : courier_->take_late()) {
    conclude(std::move(late.run), Assessment{late.receipt.url, late.receipt.caveats, late.receipt.findings});
  }
  return runs().subspan(earlier);
}

Gate::Outcome Gate::outcome() const {
  if (undecided_) return Outcome::undecided;
  const auto is_clean = [](const JudgedRun& judged) { return judged.objections.empty(); };
  return std::ranges::all_of(runs_, is_clean) ? Outcome::pass : Outcome::fail;
}

bool Gate::attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const std::runtime_error& error) {
    say_(error.what());
    undecided_ = true;
    return false;
  }
}

Assessment Gate::submit(const Run& run, std::string_view json, const Rerun& rerun) {
  const Receipt receipt = courier_->deliver(json);
  Assessment assessment{receipt.url, receipt.caveats};
  for (const Courier::Late& late : courier_->take_late()) {
    say_("delivered an earlier run from the spool, verdict " + std::string(name_of(late.receipt.verdict)) +
         ": " + late.receipt.url);
    // A regression that a late night raised is not raised again tonight, and no gate has seen it yet.
    const bool same_history = late.run.target == run.target && late.run.suite == run.suite &&
                              late.run.branch == kMainBranch && run.branch == kMainBranch;
    if (same_history) assessment.add(late.receipt);
  }
  assessment.add(receipt);
  attempt([&] {
    while (rerun && !suspects(assessment).empty()) {
      const std::optional<Run> again = rerun(suspects(assessment));
      if (!again) break;
      assessment.add(courier_->deliver(to_json(*again)));
    }
  });
  return assessment;
}

void Gate::find_still_open(const Run& run, Assessment& assessment) const {
  std::set<std::string_view> problems;
  for (const Result& result : run.results) problems.insert(result.problem);
  const std::string step = std::string(kStepPrefix) + run.suite;
  if (!run.partial) problems.insert(step);
  std::set<std::pair<std::string_view, std::string_view>> reported;
  for (const Finding& finding : assessment.findings) {
    if (finding.is_alarm()) reported.emplace(finding.problem, finding.kind);
  }
  for (const Finding& finding : api::unresolved_findings(*server_, run.target)) {
    const bool ours = problems.contains(finding.problem) || (finding.kind == "missing" && !run.partial);
    if (ours && finding.is_alarm() && !reported.contains({finding.problem, finding.kind})) {
      assessment.still_open.push_back(finding);
    }
  }
}

void Gate::explain(Assessment& assessment) const {
  std::set<std::int64_t> seen;
  try {
    for (const auto* findings : {&assessment.findings, &assessment.still_open}) {
      for (const Finding& finding : *findings) {
        if (!finding.incident || (!finding.confirmed && !finding.open)) continue;
        if (seen.size() == kMaxIncidents || !seen.insert(*finding.incident).second) continue;
        assessment.incidents.emplace_back(*finding.incident, api::incident(*server_, *finding.incident));
      }
    }
  } catch (const ServerError& error) {
    // A token may submit without being allowed to read; the findings still speak for themselves.
    say_(std::string("no incident summary: ") + error.what());
  }
}

void Gate::conclude(Run run, std::optional<Assessment> assessment) {
  if (assessment) {
    if (fail_on_ == FailOn::open) attempt([&] { find_still_open(run, *assessment); });
    explain(*assessment);
  }
  std::vector<Objection> found = objections(run.results, assessment, fail_on_);
  runs_.push_back({std::move(run), std::move(assessment), std::move(found)});
}

}  // namespace convwatch::agent
