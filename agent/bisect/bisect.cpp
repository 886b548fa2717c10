#include "agent/bisect/bisect.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace convwatch::agent {

std::optional<Symptom> find_symptom(const ResultSummary& oldest, const ResultSummary& newest,
                                    double min_ratio) {
  if (oldest.status == Status::ok && newest.status != Status::ok) return Symptom{.status = newest.status};
  if (!oldest.time_ms || !newest.time_ms || *newest.time_ms < *oldest.time_ms * min_ratio)
    return std::nullopt;
  return Symptom{.slower_than_ms = std::sqrt(*oldest.time_ms * *newest.time_ms)};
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
