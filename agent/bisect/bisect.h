#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "protocol/comparison.h"
#include "protocol/fields/control.h"

// The search for the first bad build. Nothing here runs a solver.
namespace convwatch::agent {

enum class Health { good, bad, untestable };

constexpr auto names_of(Health) {
  return std::array{"good", "bad", "cannot test"};
}

// What makes a build bad. With no field, any result that is not ok does.
struct Symptom {
  std::optional<double> slower_than_ms;
  std::optional<double> slower_than_ratio;  // in turns with a good build
  std::optional<Status> status;
};

// What separates the oldest build from the newest, if anything does. `paired` is the newest over the oldest,
// where both have a time. A slowdown is beyond doubt, and at least `min_ratio`.
std::optional<Symptom> find_symptom(Status oldest, Status newest, const std::optional<PairedRatio>& paired,
                                    double min_ratio);

// A build that is broken in another way than the symptom is untestable. A wrong result still has a time:
// the last fast build may well be a wrong one.
Health judge(const ResultSummary& result, const Symptom& symptom);

// A build whose interval holds the limit is untestable: a guess could send the whole search astray.
Health judge(const PairedRatio& paired, double limit);

struct Bracket {
  std::size_t last_good = 0;
  std::size_t first_bad = 0;  // any builds between the two were untestable

  bool operator==(const Bracket&) const = default;
};

// Build 0 is good and the last of `count`, at least 2, is bad. Tests no build twice.
Bracket bisect(std::size_t count, const std::function<Health(std::size_t)>& test);

}  // namespace convwatch::agent
