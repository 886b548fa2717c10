#include "protocol/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "protocol/statistics.h"

namespace convwatch {
namespace {

class GeometricMean {
 public:
  void add(double ratio) {
    log_sum_ += std::log(ratio);
    ++count_;
  }
  std::size_t count() const { return count_; }
  std::optional<double> value() const {
    if (count_ == 0) return std::nullopt;
    return std::exp(log_sum_ / static_cast<double>(count_));
  }

 private:
  double log_sum_ = 0;
  std::size_t count_ = 0;
};

std::optional<double> time_of(const Measurement& measurement) {
  if (measurement.time_ms.empty()) return std::nullopt;
  return median(measurement.time_ms);
}

Change change_between(const ResultSummary& base, const ResultSummary& head) {
  if (base.status != Status::ok) return head.status == Status::ok ? Change::repaired : Change::none;
  if (head.status == Status::unsupported) return Change::emptied;
  if (head.status != Status::ok) return Change::broken;
  const bool both_named = !base.solver.id.empty() && !head.solver.id.empty();
  return both_named && base.solver.id != head.solver.id ? Change::solver_changed : Change::none;
}

ComparedProblem compare_pair(const ResultSummary& base, const ResultSummary& head) {
  ComparedProblem pair{&base, &head, change_between(base, head)};
  if (base.status == Status::ok && head.status == Status::ok && base.time_ms && head.time_ms) {
    pair.ratio = *head.time_ms / *base.time_ms;
    pair.difference_ms = (*head.time_ms - *base.time_ms) * static_cast<double>(head.count);
  }
  if (base.solver.id == head.solver.id) pair.kernel_change = kernel_change(base.kernels, head.kernels);
  return pair;
}

std::vector<ComparedProblem> join(std::span<const ResultSummary> base, std::span<const ResultSummary> head) {
  std::map<std::string_view, std::unordered_map<std::string_view, const ResultSummary*>>
      unmatched;  // by suite
  for (const ResultSummary& result : base) unmatched[result.suite].emplace(result.problem, &result);
  std::vector<ComparedProblem> problems;
  problems.reserve(head.size());
  for (const ResultSummary& result : head) {
    const auto match = unmatched[result.suite].extract(result.problem);
    problems.push_back(match ? compare_pair(*match.mapped(), result)
                             : ComparedProblem{nullptr, &result, Change::added});
  }
  for (const auto& [suite, results] : unmatched) {
    for (const auto& [key, result] : results) problems.push_back({result, nullptr, Change::removed});
  }
  return problems;
}

void rank(std::vector<ComparedProblem>& problems, Ranking ranking) {
  const auto place = [ranking](const ComparedProblem& p) {
    const int group = p.change == Change::broken ? 0 : p.change == Change::emptied ? 1 : p.ratio ? 2 : 3;
    const double harm = ranking == Ranking::by_ratio ? p.ratio.value_or(0) : p.difference_ms;
    return std::tuple(group, -harm, std::string_view(p.latest().problem), std::string_view(p.latest().suite));
  };
  std::ranges::sort(problems, {}, place);
}

void add_totals(Comparison& comparison) {
  GeometricMean mean;
  double moved_ms = 0;
  for (const ComparedProblem& p : comparison.problems) {
    if (!p.ratio) continue;
    mean.add(*p.ratio);
    comparison.base_ms += *p.base->time_ms * static_cast<double>(p.head->count);
    comparison.head_ms += *p.head->time_ms * static_cast<double>(p.head->count);
    moved_ms += std::abs(p.difference_ms);
  }
  for (ComparedProblem& p : comparison.problems) {
    if (p.difference_ms != 0) p.share = p.difference_ms / moved_ms;
  }
  comparison.compared = mean.count();
  comparison.geomean_ratio = mean.value();
}

// Of one problem's results.
ResultSummary merged(std::span<ResultSummary* const> repeats) {
  std::vector<ResultSummary*> timed;
  std::ranges::copy_if(repeats, std::back_inserter(timed),
                       [](const ResultSummary* r) { return r->status == Status::ok && r->time_ms; });
  std::ranges::stable_sort(timed, {}, &ResultSummary::time_ms);
  const auto wrong = std::ranges::find(repeats, Status::wrong, &ResultSummary::status);
  const bool has_time = wrong == repeats.end() && !timed.empty();
  ResultSummary one = has_time                 ? *timed[timed.size() / 2]
                      : wrong != repeats.end() ? **wrong
                                               : *repeats.front();
  if (has_time)
    one.time_ms = std::midpoint(one.time_ms.value_or(0), timed[(timed.size() - 1) / 2]->time_ms.value_or(0));
  one.layer = repeats.front()->layer;
  one.count = repeats.front()->count;
  return one;
}

}  // namespace

std::vector<ResultSummary> merge_repeats(std::vector<ResultSummary> results) {
  std::vector<std::vector<ResultSummary*>> repeats;
  std::unordered_map<std::string_view, std::size_t> places;
  for (ResultSummary& result : results) {
    const auto [place, is_new] = places.try_emplace(result.problem, repeats.size());
    (is_new ? repeats.emplace_back() : repeats[place->second]).push_back(&result);
  }
  if (repeats.size() == results.size()) return results;
  std::vector<ResultSummary> distinct;
  distinct.reserve(repeats.size());
  for (const std::vector<ResultSummary*>& same : repeats) distinct.push_back(merged(same));
  return distinct;
}

ResultSummary summarize(const Result& result) {
  return {result.problem,  result.layer, result.count, result.status,     result.solver,
          time_of(result), result.error, "",           kernels_of(result)};
}

std::vector<ResultSummary> summarize(std::span<const Result> results) {
  std::vector<ResultSummary> summaries;
  summaries.reserve(results.size());
  for (const Result& result : results) summaries.push_back(summarize(result));
  return summaries;
}

std::size_t Comparison::count(Change change) const {
  return std::ranges::count(problems, change, &ComparedProblem::change);
}

std::size_t Comparison::count_slower_than(double ratio) const {
  return std::ranges::count_if(problems, [&](const ComparedProblem& p) { return p.ratio > ratio; });
}

Comparison compare_results(std::span<const ResultSummary> base, std::span<const ResultSummary> head,
                           Ranking ranking) {
  Comparison comparison{join(base, head)};
  rank(comparison.problems, ranking);
  add_totals(comparison);
  return comparison;
}

std::map<std::string_view, SuiteTotals> totals_by_suite(const Comparison& comparison) {
  std::map<std::string_view, SuiteTotals> totals;
  for (const ComparedProblem& p : comparison.problems) {
    if (!p.ratio) continue;
    SuiteTotals& suite = totals[p.head->suite];
    suite.base_ms += p.base->time_ms.value_or(0) * static_cast<double>(p.head->count);
    suite.head_ms += p.head->time_ms.value_or(0) * static_cast<double>(p.head->count);
  }
  return totals;
}

PickCost pick_cost(const Measurement& pick, std::span<const Measurement> candidates) {
  const std::optional<double> picked_ms = pick.status == Status::ok ? time_of(pick) : std::nullopt;
  PickCost cost{.best = picked_ms ? pick.solver : Solver{}, .best_ms = picked_ms};
  double next_correct_ms = INFINITY;
  std::vector<std::pair<double, const Solver*>> wrong;
  for (const Measurement& candidate : candidates) {
    const double ms = time_of(candidate).value_or(INFINITY);
    if (candidate.status == Status::wrong) wrong.emplace_back(ms, &candidate.solver);
    if (candidate.status != Status::ok) continue;
    next_correct_ms = std::min(next_correct_ms, ms);
    if (ms < cost.best_ms.value_or(INFINITY)) {
      cost.best = candidate.solver;
      cost.best_ms = ms;
    }
  }
  std::ranges::stable_sort(wrong, {}, [](const auto& entry) { return entry.first; });
  for (const auto& [ms, solver] : wrong) cost.wrong.push_back(*solver);
  cost.wrong_is_next =
      !wrong.empty() && (wrong.front().first < next_correct_ms || std::isinf(next_correct_ms));
  if (picked_ms) cost.ratio = *picked_ms / *cost.best_ms;
  return cost;
}

PickSummary summarize_picks(std::span<const Result> results) {
  PickSummary summary;
  GeometricMean mean;
  for (const Result& result : results) {
    if (result.candidates.empty()) continue;
    const PickCost cost = pick_cost(result, result.candidates);
    if (cost.ratio) mean.add(*cost.ratio);
    if (!cost.wrong.empty()) ++summary.with_wrong_candidate;
  }
  summary.rated = mean.count();
  summary.geomean_ratio = mean.value();
  return summary;
}

}  // namespace convwatch
