#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/fields/kernels.h"
#include "protocol/run.h"

// Pure functions that set results side by side: two runs, or a library's pick and its other solvers.
namespace convwatch {

// What a comparison needs of a result.
struct ResultSummary {
  std::string problem;
  std::string layer;
  std::int64_t count = 1;
  Status status = Status::ok;
  Solver solver;
  std::optional<double> time_ms;  // the median, above 0
  std::optional<NumericalError> error;
  std::string suite;  // where a comparison spans several
  Kernels kernels;

  bool operator==(const ResultSummary&) const = default;
};

ResultSummary summarize(const Result& result);
std::vector<ResultSummary> summarize(std::span<const Result> results);

// Each problem once, in the order of its first result, whose layer and count it keeps. It is wrong if any
// result is, and otherwise has the median time of those that are ok.
std::vector<ResultSummary> merge_repeats(std::vector<ResultSummary> results);

// A problem "works" in a run where its status is ok.
enum class Change {
  none,            // works in both with one solver (its time may differ), or in neither
  solver_changed,  // works in both, and both name a solver
  emptied,         // worked; now no solver takes it (unsupported)
  broken,          // worked; now wrong, crashed or failed in another way
  repaired,        // works only in the head
  added,           // absent from the base
  removed,         // absent from the head
};

constexpr auto names_of(Change) {
  return std::array{"none", "solver_changed", "emptied", "broken", "repaired", "added", "removed"};
}

// Points into the lists given to compare_results, which must outlive it.
struct ComparedProblem {
  const ResultSummary* base = nullptr;  // null where added
  const ResultSummary* head = nullptr;  // null where removed
  Change change = Change::none;
  std::optional<double> ratio;  // head over base, where it works in both
  double difference_ms = 0;     // (head - base) times the head's count; 0 without a ratio
  double share = 0;             // difference_ms over the sum of all absolute differences: -1 to 1
  std::string kernel_change;    // see kernel_change(); only where the solver is the same

  const ResultSummary& latest() const { return head != nullptr ? *head : *base; }
};

enum class Ranking { by_difference, by_ratio };

constexpr auto names_of(Ranking) {
  return std::array{"difference", "ratio"};
}

struct Comparison {
  // Worst first: broken, emptied, those with a ratio from most slowed to most sped up, then the rest.
  // Ties go by problem key.
  std::vector<ComparedProblem> problems;

  // Over the problems that have a ratio. Times are weighted by the head's counts.
  std::size_t compared = 0;
  double base_ms = 0;
  double head_ms = 0;
  std::optional<double> geomean_ratio;

  std::size_t count(Change change) const;
  std::size_t count_slower_than(double ratio) const;  // strictly
};

// Each list holds a problem at most once for each suite, in any order. Solvers are told apart by id.
Comparison compare_results(std::span<const ResultSummary> base, std::span<const ResultSummary> head,
                           Ranking ranking = Ranking::by_difference);

struct SuiteTotals {
  double base_ms = 0;
  double head_ms = 0;
};

// As Comparison's, for each suite that has a problem with a ratio.
std::map<std::string_view, SuiteTotals> totals_by_suite(const Comparison& comparison);

// What one pick costs against the other solvers of its problem.
struct PickCost {
  std::optional<double>
      ratio;    // picked time over the best correct time, at least 1; absent unless the pick is ok
  Solver best;  // the fastest correct solver, which may be the pick
  std::optional<double> best_ms;  // absent where no solver is correct
  std::vector<Solver> wrong;      // candidates with a wrong output, fastest first
  // A wrong candidate is faster than every correct candidate: choosing by time takes it once the pick is
  // withdrawn.
  bool wrong_is_next = false;
};

PickCost pick_cost(const Measurement& pick, std::span<const Measurement> candidates);

// Over the results that list candidates.
struct PickSummary {
  std::size_t rated = 0;  // results with a ratio
  std::optional<double> geomean_ratio;
  std::size_t with_wrong_candidate = 0;
};

PickSummary summarize_picks(std::span<const Result> results);

}  // namespace convwatch
