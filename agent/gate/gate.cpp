#include "agent/gate/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "agent/client/api.h"
#include "protocol/counted.h"
#include "protocol/fields/shard.h"
#include "protocol/run_json.h"

namespace convwatch::agent {
namespace {

constexpr std::size_t kMaxIncidents = 10;

std::set<std::string> suspects(std::span<const JudgedRun> runs) {
  std::set<std::string> problems;
  for (const JudgedRun& judged : runs) {
    if (!judged.assessment) continue;
    for (const Finding& finding : judged.assessment->findings) {
      // A rerun is partial, and so has no step time.
      if (finding.is_suspect() && !finding.problem.starts_with(kStepPrefix)) problems.insert(finding.problem);
    }
  }
  return problems;
}

// Suspected, or confirmed from history alone.
std::vector<Finding> slowdowns(std::span<const JudgedRun> runs) {
  std::vector<Finding> found;
  for (const JudgedRun& judged : runs) {
    if (!judged.assessment) continue;
    std::ranges::copy_if(judged.assessment->findings, std::back_inserter(found), [](const Finding& finding) {
      return finding.open && (finding.kind == "slowdown" || finding.kind == "broad_slowdown");
    });
  }
  return found;
}

std::size_t alarmed_problems(const JudgedRun& judged) {
  if (!judged.assessment) return 0;
  std::set<std::string_view> problems;
  for (const Finding& finding : judged.assessment->findings) {
    if (finding.is_alarm()) problems.insert(finding.problem);
  }
  return problems.size();
}

// An answer is about its own suite, but it is also the latest word on the findings that others share.
void take(std::span<JudgedRun> runs, std::string_view suite, const Receipt& receipt) {
  for (JudgedRun& judged : runs) {
    if (!judged.assessment) continue;
    judged.run.suite == suite ? judged.assessment->add(receipt) : judged.assessment->follow(receipt);
  }
}

// The first releases of the server track only main, and do not say so.
bool is_tracked(const Run& run, const Caveats& caveats) {
  return caveats.tracked || run.branch == kMainBranch;
}

// A target's findings that are open or acknowledged.
class Unresolved {
 public:
  Unresolved(const Http& server, const std::string& target)
      : findings_(api::unresolved_findings(server, target)) {
    for (const Finding& finding : findings_) {
      if (finding.kind == "missing" && finding.incident && !suites_.contains(*finding.incident))
        suites_.emplace(*finding.incident, api::incident(server, *finding.incident).suites);
    }
  }

  std::span<const Finding> findings() const { return findings_; }

  bool is_missing_from(const Finding& finding, const std::string& suite) const {
    if (finding.kind != "missing") return false;
    const auto known = suites_.find(finding.incident.value_or(0));
    return known == suites_.end() || known->second.empty() || std::ranges::count(known->second, suite) > 0;
  }

 private:
  std::vector<Finding> findings_;
  std::map<std::int64_t, std::vector<std::string>> suites_;  // by incident
};

void find_still_open(const Run& run, const Unresolved& unresolved, Assessment& assessment) {
  std::set<std::string_view> problems;
  for (const Result& result : run.results) problems.insert(result.problem);
  const std::string step = std::string(kStepPrefix) + run.suite;
  const bool answers_for_suite = !run.partial || shard_of(run);
  if (answers_for_suite) problems.insert(step);
  std::set<std::pair<std::string_view, std::string_view>> reported;
  const bool tracked = is_tracked(run, assessment.caveats);
  const std::string history = tracked ? run.branch : assessment.caveats.baseline.value_or(Baseline{}).branch;
  // What a branch has fixed is still open at its base, but must not block the fix.
  const bool mends_base = !tracked && assessment.caveats.standing == 0;
  for (const Finding& finding : assessment.findings) {
    if (finding.is_alarm() || (mends_base && finding.confirmed))
      reported.emplace(finding.problem, finding.kind);
  }
  for (const Finding& finding : unresolved.findings()) {
    const bool ours = problems.contains(finding.problem) ||
                      (answers_for_suite && unresolved.is_missing_from(finding, run.suite));
    if (ours && finding.branch == history && finding.is_alarm() &&
        !reported.contains({finding.problem, finding.kind})) {
      assessment.still_open.push_back(finding);
    }
  }
}

}  // namespace

void Gate::use_server(Http server, const std::filesystem::path& spool, int retries,
                      const std::atomic<bool>& interrupted) {
  server_.emplace(std::move(server));
  courier_.emplace(*server_, spool, retries, say_, interrupted);
}

std::span<const JudgedRun> Gate::judge(std::vector<Run> runs, std::span<const std::string_view> documents,
                                       const Rerun& rerun) {
  for (Run& run : runs) runs_.push_back({std::move(run)});
  const std::span<JudgedRun> judged = std::span(runs_).last(runs.size());
  if (courier_) {
    attempt([&] {
      submit(judged, documents);
      if (control_) settle_by_control(judged);
      if (rerun) settle_suspects(judged, rerun);
    });
  }
  conclude(judged);
  return judged;
}

std::span<const JudgedRun> Gate::judge_spool() {
  const std::size_t earlier = runs_.size();
  attempt([&] { courier_->flush(); });
  for (Courier::Late& late : courier_->take_late()) {
    runs_.push_back(
        {std::move(late.run), Assessment{late.receipt.url, late.receipt.caveats, late.receipt.findings}});
    conclude(std::span(runs_).last(1));
  }
  return runs().subspan(earlier);
}

void Gate::find_step_times() {
  for (JudgedRun& judged : runs_) judged.step = {step_ms(judged.run)};
  if (std::ranges::none_of(runs_, [](const JudgedRun& judged) { return judged.assessment.has_value(); }))
    return;
  try {
    const std::vector<SuiteStep> steps = api::newest_steps(*server_, runs_.front().run);
    // Under a label that is used for weeks, the newest build need not be ours.
    if (std::ranges::none_of(steps, [&](const SuiteStep& step) { return sent_.contains(step.run); })) return;
    for (JudgedRun& judged : runs_) {
      const auto found = std::ranges::find(steps, judged.run.suite, &SuiteStep::suite);
      if (found != steps.end() && judged.assessment) judged.step = found->step;
    }
  } catch (const ServerError& error) {
    say_(std::string("no changes of the step times: ") + error.what());
  }
}

bool Gate::objects() const {
  return std::ranges::any_of(runs_, [](const JudgedRun& judged) { return !judged.objections.empty(); });
}

std::vector<std::string> Gate::gaps() const {
  std::vector<std::string> all = gaps_;
  if (undelivered_ > 0) all.push_back("the server did not judge " + counted(undelivered_, "run"));
  return all;
}

bool Gate::attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const std::runtime_error& error) {
    tell_gap(error.what());
    return false;
  }
}

void Gate::tell_gap(std::string gap) {
  say_(gaps_.emplace_back(std::move(gap)));
}

std::vector<std::optional<Receipt>> Gate::deliver(std::span<const std::string_view> documents) {
  std::vector<std::optional<Receipt>> receipts = courier_->deliver(documents);
  for (const std::optional<Receipt>& receipt : receipts) undelivered_ += receipt ? 0 : 1;
  return receipts;
}

void Gate::submit(std::span<JudgedRun> runs, std::span<const std::string_view> documents) {
  const std::vector<std::optional<Receipt>> receipts = deliver(documents);
  const Run& ours = runs.front().run;
  std::string target = ours.target;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    sent_.insert(runs[i].run.id);
    const std::optional<Receipt>& receipt = receipts[i];
    if (!receipt) continue;
    runs[i].assessment = Assessment{receipt->url, receipt->caveats};
    target = receipt->renamed_to.value_or(ours.target);
  }
  for (Courier::Late& late : courier_->take_late()) {
    for (Finding& finding : late.receipt.findings) finding.late = true;
    say_("delivered an earlier run from the spool, verdict " + std::string(name_of(late.receipt.verdict)) +
         ": " + late.receipt.url);
    // A regression that a late night raised is not raised again tonight, and no gate has seen it yet.
    if (late.receipt.renamed_to.value_or(late.run.target) == target && late.run.branch == ours.branch &&
        is_tracked(late.run, late.receipt.caveats)) {
      take(runs, late.run.suite, late.receipt);
    } else if (late.receipt.verdict == Verdict::fail) {
      warn(fmt::format(
          "a spooled run of {} on {}, branch {}, has a regression that this gate does not answer for: {}",
          late.run.suite, late.run.target, late.run.branch, late.receipt.url));
    }
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (const auto& receipt = receipts[i]) take(runs, runs[i].run.suite, *receipt);
  }
}

bool Gate::submit_more(std::span<JudgedRun> runs, std::span<const Run> more) {
  std::vector<std::size_t> alarmed(runs.size());
  std::ranges::transform(runs, alarmed.begin(), alarmed_problems);
  std::vector<std::string> documents(more.size());
  std::ranges::transform(more, documents.begin(), to_json);
  auto receipts = deliver(std::vector<std::string_view>(documents.begin(), documents.end()));
  for (std::size_t i = 0; i < more.size(); ++i) {
    sent_.insert(more[i].id);
    const std::optional<Receipt>& receipt = receipts[i];
    if (!receipt) continue;
    for (JudgedRun& judged : runs) {
      if (judged.assessment && judged.run.suite == more[i].suite)
        judged.assessment->retract(more[i], *receipt);
    }
    take(runs, more[i].suite, *receipt);
  }
  // What stands has changed by the alarms that these runs confirmed or took back.
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto own = std::ranges::find(more, runs[i].run.suite, &Run::suite);
    if (own == more.end() || !runs[i].assessment) continue;
    const std::optional<Receipt>& receipt = receipts[static_cast<std::size_t>(own - more.begin())];
    if (!receipt) continue;
    std::size_t& standing = runs[i].assessment->caveats.standing;
    const std::size_t with_now = standing + alarmed_problems(runs[i]);
    standing = std::max(with_now - std::min(with_now, alarmed[i]), receipt->caveats.standing);
  }
  return std::ranges::all_of(receipts, [](const auto& receipt) { return receipt.has_value(); });
}

void Gate::settle_by_control(std::span<JudgedRun> runs) {
  const std::vector<Finding> found = slowdowns(runs);
  const std::vector<Run> paired = found.empty() ? std::vector<Run>() : control_(found);
  if (!paired.empty()) submit_more(runs, paired);
}

void Gate::settle_suspects(std::span<JudgedRun> runs, const Rerun& rerun) {
  for (bool delivered = true; delivered && !suspects(runs).empty();) {
    const std::vector<Run> again = rerun(suspects(runs));
    if (again.empty()) return;
    delivered = submit_more(runs, again);
  }
}

void Gate::explain(std::span<JudgedRun> runs) const {
  // Only so many are told, so the gravest come first, whichever suite has them.
  enum class Rank { alarm, suspect, still_open, over };
  std::multimap<Rank, std::pair<std::int64_t, Assessment*>> wanted;
  for (JudgedRun& judged : runs) {
    if (!judged.assessment) continue;
    const auto want = [&](Rank rank, const Finding& finding) {
      if (finding.incident) wanted.insert({rank, {*finding.incident, &*judged.assessment}});
    };
    for (const Finding& finding : judged.assessment->findings) {
      // What a control has cleared is told, since its word overruled the history.
      if (finding.confirmed || finding.open || control_)
        want(finding.is_alarm() ? Rank::alarm : finding.is_suspect() ? Rank::suspect : Rank::over, finding);
    }
    for (const Finding& finding : judged.assessment->still_open) want(Rank::still_open, finding);
  }
  std::set<std::int64_t> seen;
  try {
    for (const auto& [rank, entry] : wanted) {
      const auto& [id, assessment] = entry;
      if (seen.size() < kMaxIncidents && seen.insert(id).second)
        assessment->incidents.emplace_back(id, api::incident(*server_, id));
    }
  } catch (const ServerError& error) {
    // A token may submit without being allowed to read; the findings still speak for themselves.
    say_(std::string("no incident summary: ") + error.what());
  }
}

void Gate::conclude(std::span<JudgedRun> runs) {
  if (fail_on_ == FailOn::open) {
    attempt([&] {
      std::optional<Unresolved> unresolved;
      for (JudgedRun& judged : runs) {
        if (!judged.assessment) continue;
        if (!unresolved) unresolved.emplace(*server_, judged.run.target);
        find_still_open(judged.run, *unresolved, *judged.assessment);
      }
    });
  }
  explain(runs);
  for (JudgedRun& judged : runs)
    judged.objections = objections(judged.run.results, judged.assessment, fail_on_);
}

}  // namespace convwatch::agent
