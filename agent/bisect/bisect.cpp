#include "agent/bisect/bisect.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace convwatch::agent {

std::optional<Symptom> find_symptom(Status oldest, Status newest, const std::optional<PairedRatio>& paired,
                                    double min_ratio) {
  if (oldest == Status::ok && newest != Status::ok) return Symptom{.status = newest};
  if (!paired || paired->ratio < min_ratio || paired->low <= 1) return std::nullopt;
  return Symptom{.slower_than_ratio = std::sqrt(paired->ratio)};
}

Health judge(const PairedRatio& paired, double limit) {
  if (paired.low > limit) return Health::bad;
  return paired.high <= limit ? Health::good : Health::untestable;
}

Health judge(const ResultSummary& result, const Symptom& symptom) {
  if (symptom.slower_than_ms) {
    if (!result.time_ms) return Health::untestable;
    return *result.time_ms > *symptom.slower_than_ms ? Health::bad : Health::good;
  }
  if (result.status == Status::ok) return Health::good;
  const bool shows =
      symptom.status ? result.status == symptom.status : result.status != Status::out_of_memory;
  return shows ? Health::bad : Health::untestable;
}

Bracket bisect(std::size_t count, const std::function<Health(std::size_t)>& test) {
  // The builds that may still be the answer, between a good one in front and a bad one at the back.
  std::vector<std::size_t> open(count);
  std::iota(open.begin(), open.end(), 0);
  while (open.size() > 2) {
    const auto middle = open.begin() + std::ssize(open) / 2;
    switch (test(*middle)) {
      case Health::good:
        open.erase(open.begin(), middle);
        break;
      case Health::bad:
        open.erase(middle + 1, open.end());
        break;
      case Health::untestable:
        open.erase(middle);
        break;
    }
  }
  return {open.front(), open.back()};
}

}  // namespace convwatch::agent
