#include "agent/runner/selection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "agent/runner/process.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

// A find times this many of the library's ranked configurations, as PyTorch does, and every other solver
// once.
constexpr std::size_t kRankedInFind = 10;
constexpr std::chrono::duration<double> kFindBudget{0.02};
// A candidate this much slower than a right pick is no rival, whatever its exact time.
constexpr double kHopelessRatio = 3;

bool is_skip(const Measurement& measurement) {
  return measurement.status == Status::unsupported || measurement.status == Status::out_of_memory;
}

double time_of(const Measurement& measurement) {
  return measurement.time_ms.empty() ? std::numeric_limits<double>::infinity() : median(measurement.time_ms);
}

Result failed_result(Status status, std::string_view cause, Solver solver = {}) {
  Result result;
  result.status = status;
  result.detail = clean_text(cause, run_limits::kTextBytes);
  result.solver = std::move(solver);
  return result;
}

// Without the other solvers the result does not answer what was asked.
void note_failed_search(Result& result, const Failure& failure) {
  if (is_skip(result) && failure.status() == result.status) return;  // the whole problem is out of reach
  if (result.status == Status::ok || is_skip(result)) result.status = Status::error;
  result.detail = clean_text(fmt::format("{}{}the search for the other solvers failed: {}", result.detail,
                                         result.detail.empty() ? "" : "; also, ", failure.what()),
                             run_limits::kTextBytes);
}

template <class Matches>
bool has_name(const Offer& offer, Matches matches) {
  return std::ranges::any_of(std::array{&offer.solver.id, &offer.solver.name, &offer.other_name},
                             [&](const std::string* name) { return !name->empty() && matches(*name); });
}

class Selector {
 public:
  Selector(const AskWorker& ask, const std::string& problem, const JobOptions& options)
      : ask_(ask), problem_(problem), direction_(facts_of(problem).direction), options_(options) {}

  // The first solver that runs, in the library's order. Throws Failure.
  Result first_that_runs() {
    std::vector<Result> skipped;
    for (const Action listing : {Action::list_ranked, Action::list_all}) {
      for (const Offer& offer : list(listing)) {
        const auto same = [&](const Result& earlier) { return earlier.solver == offer.solver; };
        if (!is_wanted(offer) || std::ranges::any_of(skipped, same)) continue;
        Result result = measure_pick(offer.solver);
        if (!is_skip(result)) return with_shortage_noted(std::move(result), skipped);
        skipped.push_back(std::move(result));
      }
    }
    return nothing_ran(skipped);
  }

  // The fastest solver, right or wrong, as a library's own find would choose. Throws Failure.
  Result fastest() {
    std::vector<Result> trials;
    for (const Solver& solver : contenders(kRankedInFind)) trials.push_back(run(Action::time, solver));
    const auto best = std::ranges::min_element(trials, {}, time_of);
    if (best == trials.end() || best->time_ms.empty()) return nothing_ran(trials);

    Result result = measure_pick(best->solver);
    std::set<std::string> named{result.solver.id};
    for (const Result& trial : trials) {
      if (trial.time_ms.empty() && !is_skip(trial) && named.insert(trial.solver.id).second) {
        result.candidates.push_back(trial);
      }
    }
    return result;
  }

  // Every applicable solver but the pick and those that it already lists as candidates. Throws Failure.
  std::vector<Measurement> others(const Result& pick) {
    std::vector<Measurement> candidates = pick.candidates;
    for (const Solver& solver : contenders(0)) {
      const auto same = [&](const Measurement& known) { return known.solver.id == solver.id; };
      if (same(pick) || std::ranges::any_of(candidates, same)) continue;
      if (candidates.size() == run_limits::kCandidates) break;
      const Result result =
          run(Action::measure, solver, pick.status == Status::ok ? kHopelessRatio * time_of(pick) : HUGE_VAL);
      if (result.status != Status::unsupported) candidates.push_back(result);
    }
    return candidates;
  }

 private:
  const std::vector<Offer>& list(Action listing) {
    auto& offers = listing == Action::list_ranked ? ranked_ : all_;
    if (!offers) {
      Reply reply = ask_({listing, problem_, options_});
      if (const auto* failed = std::get_if<Failed>(&reply)) throw Failure(failed->status, failed->cause);
      offers = std::get<Listed>(std::move(reply)).offers;
    }
    return *offers;
  }

  Result run(Action action, const Solver& solver, double hopeless_ms = HUGE_VAL) {
    Request request{action, problem_, options_, solver};
    request.options.hopeless_ms = hopeless_ms;
    if (action == Action::time) request.options.sample_budget = kFindBudget;
    return run(request);
  }

  Result measure_pick(const Solver& solver) {
    Request request{Action::measure, problem_, options_, solver};
    request.options.hopeless_ms = HUGE_VAL;
    request.wants_kernels = true;
    return run(request);
  }

  Result run(const Request& request) {
    Reply reply = ask_(request);
    if (const auto* failed = std::get_if<Failed>(&reply))
      return failed_result(failed->status, failed->cause, request.solver);
    return std::get<Measured>(std::move(reply)).result;
  }

  bool is_denied(const Offer& offer) const {
    return std::ranges::any_of(options_.denied_solvers,
                               [&](std::string_view glob) { return denies(glob, offer, direction_); });
  }

  bool is_wanted(const Offer& offer) const {
    const auto is_forced = [&](const std::string& name) { return name == options_.solver; };
    return !is_denied(offer) && (options_.solver.empty() || has_name(offer, is_forced));
  }

  // The first `configurations` ranked ones, then each further solver once, in its best-ranked configuration.
  std::vector<Solver> contenders(std::size_t configurations) {
    std::vector<Solver> solvers;
    std::set<std::string> ids;
    for (const Action listing : {Action::list_ranked, Action::list_all}) {
      for (const Offer& offer : list(listing)) {
        if (is_denied(offer)) continue;
        const bool leading = listing == Action::list_ranked && solvers.size() < configurations;
        if (ids.insert(offer.solver.id).second || leading) solvers.push_back(offer.solver);
      }
    }
    return solvers;
  }

  // Frameworks fall back when a workspace does not fit. The change of solver then needs its explanation.
  static Result with_shortage_noted(Result result, const std::vector<Result>& skipped) {
    const auto starved = std::ranges::find(skipped, Status::out_of_memory, &Result::status);
    if (starved != skipped.end()) {
      result.conditions["passed_over"] = clean_text(
          fmt::format("solver {}: {}", starved->solver.id, starved->detail), run_limits::kTextBytes);
    }
    return result;
  }

  // The most telling of the attempts, or else why there was none.
  Result nothing_ran(const std::vector<Result>& attempts) {
    const auto weight = [](const Result& r) {
      return r.status == Status::unsupported ? 0 : is_skip(r) ? 1 : 2;
    };
    if (!attempts.empty()) return *std::ranges::max_element(attempts, {}, weight);

    std::set<std::string> offered;
    for (const Action listing : {Action::list_ranked, Action::list_all}) {
      for (const Offer& offer : list(listing))
        offered.insert(offer.solver.id + (is_denied(offer) ? " (denied)" : ""));
    }
    if (offered.empty())
      return failed_result(Status::unsupported, "the library has no solver for this problem");
    const std::string cause = options_.solver.empty()
                                  ? "every solver is denied"
                                  : "solver " + excerpt(options_.solver) + " does not apply";
    return failed_result(Status::unsupported,
                         fmt::format("{}; the library offers {}", cause, fmt::join(offered, ", ")));
  }

  const AskWorker& ask_;
  const std::string& problem_;
  std::optional<Direction> direction_;
  const JobOptions& options_;
  std::optional<std::vector<Offer>> ranked_;
  std::optional<std::vector<Offer>> all_;
};

}  // namespace

bool denies(std::string_view glob, const Offer& offer, std::optional<Direction> direction) {
  const std::size_t slash = glob.find('/');
  const auto only = slash == glob.npos ? std::nullopt : find_enum<Direction>(glob.substr(0, slash));
  if (only && only != direction) return false;
  if (only) glob.remove_prefix(slash + 1);
  return has_name(offer, [&](const std::string& name) { return glob_match(glob, name); });
}

Result select_and_measure(const AskWorker& ask, const std::string& problem, Selection selection,
                          const JobOptions& options) {
  Selector selector(ask, problem, options);
  Result result;
  try {
    result = selection == Selection::find && options.solver.empty() ? selector.fastest()
                                                                    : selector.first_that_runs();
  } catch (const Failure& failure) {
    return failed_result(failure.status(), failure.what());
  }
  if (!options.all_solvers) return result;
  try {
    result.candidates = selector.others(result);
  } catch (const Failure& failure) {
    note_failed_search(result, failure);
  } catch (const Interrupted&) {
    // Some of the candidates would pass for all of them.
    result.candidates.clear();
  }
  return result;
}

}  // namespace convwatch::agent
