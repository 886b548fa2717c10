#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "protocol/comparison.h"

// The search for the first bad build. Nothing here runs a solver.
namespace convwatch::agent {

enum class Health { good, bad, untestable };

constexpr auto names_of(Health) {
  return std::array{"good", "bad", "cannot test"};
}

// What makes a build bad. With neither field, any result that is not ok does.
struct Symptom {
  std::optional<double> slower_than_ms;
  std::optional<Status> status;
};

// What separates the oldest build from the newest, if anything does. A slowdown is at least `min_ratio`.
std::optional<Symptom> find_symptom(const ResultSummary& oldest, const ResultSummary& newest,
                                    double min_ratio);

// A build that is broken in another way than the symptom is untestable. A wrong result still has a time:
// the last fast build may well be a wrong one.
Health judge(const ResultSummary& result, const Symptom& symptom);

struct Bracket {
  std::size_t last_good = 0;
  std::size_t first_bad = 0;  // any builds between the two were untestable

  bool operator==(const Bracket&) const = default;
};

// Build 0 is good and the last of `count`, at least 2, is bad. Tests no build twice.
Bracket bisect(std::size_t count, const std::function<Health(std::size_t)>& test);

}  // namespace convwatch::agent
