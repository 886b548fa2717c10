#include "agent/gate/assessment.h"

#include <algorithm>
#include <map>
#include <set>

#include "protocol/counted.h"
#include "protocol/fields/shard.h"
#include "protocol/statistics.h"
#include "protocol/step_key.h"
#include "protocol/unverified.h"

namespace convwatch::agent {
namespace {

// Of two findings of one problem and kind. A suspicion may come back under another id: more evidence can move
// its beginning, and the first release of the server numbers a branch's findings anew in each answer.
bool replaces(const Finding& later, const Finding& old) {
  return later.id == old.id || (!old.confirmed && (later.open || later.first_bad == old.first_bad));
}

}  // namespace

void Assessment::add(const Receipt& receipt) {
  std::multimap<std::pair<std::string_view, std::string_view>, const Finding*> later;
  for (const Finding& finding : receipt.findings) later.insert({{finding.problem, finding.kind}, &finding});
  std::erase_if(findings, [&](const Finding& old) {
    const auto [first, last] = later.equal_range({old.problem, old.kind});
    return std::any_of(first, last, [&](const auto& entry) { return replaces(*entry.second, old); });
  });
  findings.insert(findings.end(), receipt.findings.begin(), receipt.findings.end());
}

void Assessment::retract(const Run& further, const Receipt& receipt) {
  // The first release of the server, which names no baseline, lists only what the run itself changed.
  if (!receipt.caveats.baseline || receipt.caveats.findings_left_out > 0) return;
  std::set<std::string> problems;
  for (const Result& result : further.results) problems.insert(result.problem);
  if (!further.partial) problems.insert(std::string(kStepPrefix) + further.suite);
  std::set<std::optional<std::int64_t>> listed;
  for (const Finding& finding : receipt.findings) listed.insert(finding.id);
  const auto is_taken_back = [&](const Finding& finding) {
    return !finding.late && problems.contains(finding.problem) && !listed.contains(finding.id);
  };
  for (Finding& finding : findings) finding.confirmed = finding.confirmed && !is_taken_back(finding);
  std::erase_if(findings,
                [&](const Finding& finding) { return is_taken_back(finding) && !finding.is_suspect(); });
}

void Assessment::follow(const Receipt& receipt) {
  if (findings.empty()) return;
  std::map<std::int64_t, const Finding*> later;
  for (const Finding& finding : receipt.findings) {
    if (finding.id) later.emplace(*finding.id, &finding);
  }
  for (Finding& finding : findings) {
    if (finding.id && later.contains(*finding.id)) finding = *later[*finding.id];
  }
}

Verdict Assessment::verdict() const {
  if (std::ranges::any_of(findings, &Finding::is_alarm)) return Verdict::fail;
  return std::ranges::any_of(findings, &Finding::is_suspect) ? Verdict::suspect : Verdict::pass;
}

bool measured_nothing(const Run& run) {
  return std::ranges::none_of(run.results, [](const Result& result) {
    return result.status == Status::ok || is_fault(result.status);
  });
}

double step_ms(const Run& run) {
  double ms = 0;
  for (const Result& result : run.results) {
    if (result.status == Status::ok) ms += median(result.time_ms) * static_cast<double>(result.count);
  }
  return ms;
}

std::vector<Reservation> reservations_of(const JudgedRun& judged) {
  if (!judged.assessment) return {Reservation::undelivered};
  const Caveats& caveats = judged.assessment->caveats;
  std::vector<Reservation> found;
  if (caveats.standing > 0 || !judged.assessment->still_open.empty()) found.push_back(Reservation::standing);
  if (std::ranges::any_of(judged.run.results, is_unverified)) found.push_back(Reservation::unverified);
  if (caveats.base_unknown) found.push_back(Reservation::unknown_base);
  if (judged.run.partial && !shard_of(judged.run)) found.push_back(Reservation::partial);
  if (judged.run.results.empty() && shard_of(judged.run)) return found;
  if (measured_nothing(judged.run)) {
    found.push_back(Reservation::nothing_measured);
  } else if (caveats.baseline && caveats.baseline->compared == 0) {
    found.push_back(Reservation::no_time_judged);
  }
  return found;
}

std::optional<double> baseline_of(const JudgedRun& judged, std::size_t position) {
  if (!judged.assessment || judged.run.results[position].status != Status::ok) return std::nullopt;
  const std::vector<std::optional<double>>& times = judged.assessment->caveats.baseline_ms;
  return position < times.size() ? times[position] : std::nullopt;
}

std::string lack_of_baseline(const JudgedRun& judged) {
  if (!judged.assessment || !judged.assessment->caveats.baseline) return "the server named no baseline";
  const Caveats& caveats = judged.assessment->caveats;
  if (caveats.base_unknown) return "its base was never measured, or its base branch has no history";
  const std::vector<Result>& results = judged.run.results;
  if (results.empty() && shard_of(judged.run)) return "";
  const auto timed = static_cast<std::size_t>(std::ranges::count(results, Status::ok, &Result::status));
  const std::size_t compared = caveats.baseline.value_or(Baseline{}).compared;
  if (compared == 0) return "none of its results has a baseline";
  if (compared >= timed) return "";
  return "only " + std::to_string(compared) + " of its " + counted(timed, "time") + " had a baseline";
}

std::vector<Objection> objections(std::span<const Result> results,
                                  const std::optional<Assessment>& assessment,
                                  std::optional<FailOn> fail_on) {
  std::vector<Objection> found;
  if (fail_on == FailOn::never) return found;
  std::set<std::string_view> named;
  const auto add_alarms = [&](const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      if (!finding.is_alarm() && !(fail_on == FailOn::suspect && finding.is_suspect())) continue;
      found.push_back({finding.problem, finding.kind, finding.summary});
      named.insert(finding.problem);
    }
  };
  if (assessment) add_alarms(assessment->findings);
  if (assessment && fail_on == FailOn::open) add_alarms(assessment->still_open);
  for (const Result& result : results) {
    const bool counts = assessment ? !fail_on && result.status == Status::wrong : is_fault(result.status);
    if ((counts || is_unverified(result)) && !named.contains(result.problem)) {
      found.push_back({result.problem, std::string(name_of(result.status)), result.detail});
    }
  }
  return found;
}

}  // namespace convwatch::agent
