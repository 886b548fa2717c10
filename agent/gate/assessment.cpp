#include "agent/gate/assessment.h"

#include <algorithm>
#include <set>

#include "protocol/unverified.h"

namespace convwatch::agent {

void Assessment::add(const Receipt& receipt) {
  std::set<std::pair<std::string_view, std::string_view>> updated;
  for (const Finding& finding : receipt.findings) updated.emplace(finding.problem, finding.kind);
  std::erase_if(findings, [&](const Finding& old) { return updated.contains({old.problem, old.kind}); });
  findings.insert(findings.end(), receipt.findings.begin(), receipt.findings.end());
}

Verdict Assessment::verdict() const {
  if (std::ranges::any_of(findings, &Finding::is_alarm)) return Verdict::fail;
  return std::ranges::any_of(findings, &Finding::is_suspect) ? Verdict::suspect : Verdict::pass;
}

bool is_fault(Status status) {
  return status != Status::ok && status != Status::unsupported && status != Status::out_of_memory;
}

std::vector<Objection> objections(std::span<const Result> results,
                                  const std::optional<Assessment>& assessment,
                                  std::optional<FailOn> fail_on) {
  std::vector<Objection> found;
  if (fail_on == FailOn::never) return found;
  std::set<std::string_view> named;
  const auto add_alarms = [&](const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      if (!finding.is_alarm()) continue;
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
