#include "server/detect/time/change.h"

#include <algorithm>
#include <limits>

namespace convwatch::server {
namespace {

double square(double value) {
  return value * value;
}

bool is_strange(Readings readings, const Level& level) {
  return std::ranges::none_of(readings,
                              [&](const Reading& reading) { return level.on(reading.device).familiar; });
}

// The readings of a history, cut in two before `first`.
struct Split {
  Split(const History& whole, std::size_t cut, double noise, const Tuning& tuning)
      : history(whole), first(cut), before(estimate_level(whole, cut, noise, tuning)) {
    const Readings all = history.readings;
    for (std::size_t start = first, end = first; start < all.size(); start = end) {
      while (end < all.size() && all[end].build == all[start].build) ++end;
      const Readings build = all.subspan(start, end - start);
      builds.add(before.distance(build, tuning));
      strange.add(is_strange(build, before));
    }
  }

  Readings after() const { return Readings(history.readings).subspan(first); }

  // How much of a change has come about by the n-th build after the cut.
  double progress(Onset onset, std::size_t n) const {
    return onset == Onset::step ? 1 : static_cast<double>(n + 1) / static_cast<double>(builds.size());
  }

  double size(Onset onset, const Tuning& tuning) const {
    Few<Distance> sizes;
    for (std::size_t n = 0; n < builds.size(); ++n) {
      const double error = std::hypot(builds[n].error, tuning.size_scatter * builds[builds.size() - 1].value);
      sizes.add({builds[n].value / progress(onset, n), error / progress(onset, n)});
    }
    return consensus(sizes, tuning).value;
  }

  const History& history;
  std::size_t first;
  Level before;
  Few<Distance> builds;  // those after the cut, from the level before it
  Few<bool> strange;     // of each: none of its cards is familiar
};

// Costs are negative log likelihoods. They have a cap, so that one spike cannot decide.
class Search {
 public:
  Search(const Level& whole, const Tuning& tuning)
      : tuning_(tuning), noise_(square(whole.noise)), card_(square(whole.card_sigma)) {}

  double outlier_cost() const { return square(tuning_.outlier_sigmas) / 2; }

  double cost_before(const Split& split) const {
    double sum = 0;
    for (std::size_t i = split.history.carried; i < split.first; ++i) {
      const Reading& reading = split.history.readings[i];
      sum +=
          cost(reading.value - split.before.on(reading.device).level, square(split.before.noise_of(reading)));
    }
    for (const Level::Card& card : split.before.cards) {
      sum += cost(card.expected.level - split.before.unfamiliar.level, card_);
    }
    return sum;
  }

  // Infinite unless the change explains the newest build, and a step its first one too.
  double cost_after(const Split& split, Onset onset) const {
    const double size = split.size(onset, tuning_);
    const auto explains = [&](const Distance& build) {
      return cost(build.value - size, square(build.error) + square(tuning_.size_scatter * size)) <
             outlier_cost();
    };
    if (!explains(split.builds[split.builds.size() - 1]) ||
        (onset == Onset::step && !explains(split.builds[0])))
      return std::numeric_limits<double>::infinity();

    struct Offset {
      std::uint32_t device;
      double value;
    };
    Few<Offset> strangers;  // an unfamiliar card's first reading sets its offset
    const Readings after = split.after();
    double sum = onset == Onset::creep ? tuning_.creep_cost : 0;
    for (std::size_t i = 0, n = 0; i < after.size(); ++i) {
      if (i > 0 && after[i].build != after[i - 1].build) ++n;
      const Expectation& expected = split.before.on(after[i].device);
      const double rise = size * split.progress(onset, n);
      const double miss = after[i].value - expected.level - rise;
      const double variance = square(split.before.noise_of(after[i])) +
                              (onset == Onset::step ? square(tuning_.size_scatter * rise) : 0);
      const Offset* met = std::ranges::find(strangers, after[i].device, &Offset::device);
      if (met != strangers.end()) {
        sum += cost(miss - met->value, noise_ + variance);
      } else if (expected.familiar) {
        sum += cost(miss, variance);
      } else {
        sum += cost(strangers.add({after[i].device, miss}).value, card_ + variance);
      }
    }
    return sum;
  }

 private:
  double cost(double miss, double variance) const {
    return std::min(square(miss) / (2 * variance), outlier_cost());
  }

  const Tuning& tuning_;
  double noise_;  // variances
  double card_;
};

// The standard error of the mean distance of some readings from a level.
double error_of(Readings readings, const Level& level) {
  double precision = 0;
  double cards = 0;
  for (auto reading = readings.begin(); reading != readings.end(); ++reading) {
    if (std::ranges::find(readings, reading->device, &Reading::device) != reading) continue;
    double own = 0;
    for (const Reading& other : readings) {
      if (other.device == reading->device) own += other.runs / square(level.noise_of(other));
    }
    precision += 1 / (1 / own + level.level_variance(*reading));
    ++cards;
  }
  // Unfamiliar cards all lean on the same few others.
  const double common =
      is_strange(readings, level)
          ? square(level.card_sigma) / static_cast<double>(level.cards.size()) * (1 - 1 / cards)
          : 0;
  return std::sqrt(1 / precision + common);
}

// How far out the builds after the cut lie, the nearest eighth aside. An unfamiliar card says little, and
// nothing where three cards or more have run: one of them may just be fast.
double reach_of(const Split& split, double size) {
  Few<std::uint32_t> cards;
  for (const Reading& reading : split.after()) {
    if (std::ranges::count(cards, reading.device) == 0) cards.add(reading.device);
  }
  Few<double> distances;
  for (std::size_t n = 0; n < split.builds.size(); ++n) {
    if (split.builds[n].error < 2 * split.before.noise && !(split.strange[n] && cards.size() >= 3))
      distances.add(std::copysign(1.0, size) * split.builds[n].value);
  }
  return distances.empty() ? std::abs(size) : distances.ranked(distances.size() / 8);
}

// The share of the earlier readings that lay further out.
double usual_share(const Split& split, double direction, double reach) {
  const std::size_t oldest = split.before.shift ? 0 : split.history.carried;
  double count = 0;
  for (std::size_t i = oldest; i < split.first; ++i) {
    const double shift = i < split.history.carried ? *split.before.shift : 0;
    const double distance = split.before.distance(split.history.readings[i]).value + shift;
    if (direction * distance > reach - kRounding) ++count;
  }
  return count / static_cast<double>(split.first - oldest);
}

// A short history can hide its noise, which the prior may understate. This is the change that Student's
// two-sample test asks for.
double student_limit(const Split& split, Scatter scatter, double runs, const ChangeLimits& limits) {
  const Readings after = split.after();
  for (std::size_t i = 1; i < after.size(); ++i) {
    if (after[i].device != after[i - 1].device) continue;
    scatter.squares += square(after[i].value - after[i - 1].value) / 2;
    ++scatter.count;
  }
  if (scatter.count == 0) return 0;
  const double quantile = limits.sigmas * (1 + (square(limits.sigmas) + 1) / (4 * scatter.count));
  return quantile *
         std::sqrt(scatter.squares / scatter.count * (1 / runs + 1 / static_cast<double>(split.first)));
}

Evidence weigh(const Split& split, const Change& change, const Scatter& scatter, const ChangeLimits& limits) {
  const Tuning& tuning = limits.tuning;
  const Readings after = split.after();
  const double direction = std::copysign(1.0, change.size);
  const double size = std::abs(change.size);
  const Distance& newest = split.builds[split.builds.size() - 1];
  const double latest = direction * newest.value;
  if (latest < std::max(size, limits.min_change) / 2) {
    return latest > size - tuning.outlier_sigmas * newest.error &&
                   !split.before.on(after.back().device).familiar
               ? Evidence::weak
               : Evidence::none;
  }

  // Other users can slow a run by any factor, and its rerun too, unless the series is used to them.
  const Readings earlier = Readings(split.history.readings).first(split.first);
  const auto habit = earlier.last(std::min(earlier.size(), History::kAnchor));
  const auto builds = static_cast<double>(split.builds.size());
  const bool disturbed = std::ranges::all_of(after, &Reading::shared) && builds < tuning.lasting_builds &&
                         std::ranges::count(habit, true, &Reading::shared) < std::ptrdiff_t{History::kAnchor};
  const bool new_solver = after.front().new_solver;
  if (change.onset == Onset::step && std::min(size, latest) > limits.proof(newest.error)) {
    const double several_fold = std::log(tuning.several_fold) + limits.sigmas * newest.error;
    if (new_solver || (!disturbed && std::min(size, latest) > several_fold)) return Evidence::proven;
  }

  double runs = 0;
  for (const Reading& reading : after) {
    if (direction * split.before.distance(reading).value > size / 2) runs += reading.runs;
  }
  const double error = error_of(after, split.before);
  if (change.onset == Onset::creep) {
    const Readings top = after.last(std::min(after.size(), static_cast<std::size_t>(tuning.lasting_builds)));
    const double limit =
        std::hypot(tuning.creep_factor * limits.min_change, limits.sigmas * error_of(top, split.before));
    return std::min(size, latest) > limit ? Evidence::proven : Evidence::none;
  }
  const double reach = reach_of(split, change.size);
  const double usual = usual_share(split, direction, reach);
  // Now and then a card lies far from all others, and its reruns with it.
  const bool strange = builds < tuning.strange_builds && size < std::log(tuning.widest_card) &&
                       is_strange(after, split.before);
  if (!disturbed && runs >= (direction > 0 ? 2 : tuning.drop_runs) && std::pow(usual, runs) < tuning.chance &&
      reach > limits.min_change + tuning.margin * error && size > limits.proof(strange ? 2 * error : error) &&
      size > student_limit(split, scatter, runs, limits)) {
    return Evidence::proven;
  }
  const bool news = usual <= tuning.mode_share || new_solver || size > std::log(tuning.several_fold);
  return news && size > limits.suspicion(error) ? Evidence::suspected : Evidence::weak;
}

// The most builds in a row, before the cut, that lay further above the level than `reach`.
double longest_stay(const Split& split, double reach) {
  const std::vector<Reading>& readings = split.history.readings;
  double longest = 0;
  double stay = 0;
  for (std::size_t i = split.before.shift ? 0 : split.history.carried; i < split.first; ++i) {
    if (i > 0 && readings[i].build == readings[i - 1].build) continue;
    const double shift = i < split.history.carried ? *split.before.shift : 0;
    stay = split.before.distance(readings[i]).value + shift > reach ? stay + 1 : 0;
    longest = std::max(longest, stay);
  }
  return longest;
}

// Visits to a second mode swell the noise, which would hide the stay that does not end. So the newest stay is
// weighed by the noise within a mode, once it has far outlasted the earlier ones.
std::optional<Change> lasting_stay(const History& history, double noise, double prior_noise,
                                   const ChangeLimits& limits) {
  const Tuning& tuning = limits.tuning;
  const double calm = calm_scatter_of(history, history.readings.size(), tuning).noise(prior_noise, tuning);
  if (noise < 2 * calm) return std::nullopt;
  std::size_t first = history.newest();
  for (std::size_t cut = first; cut > history.carried; cut = history.build_start(cut - 1)) {
    const Split split(history, cut, calm, tuning);
    const Distance& newest = split.builds[split.builds.size() - 1];
    const double above = split.builds[0].value - newest.value;
    const double tolerance = std::max(limits.proof(newest.error), newest.value / 3);
    if (above < -tolerance) break;
    if (above < tolerance) first = cut;
  }
  const Split split(history, first, calm, tuning);
  Change change{.size = split.size(Onset::step, tuning), .before = split.before, .first = first};
  const double lacking = std::max(tuning.stay_builds, 2 * (longest_stay(split, change.size / 2) + 1)) -
                         static_cast<double>(split.builds.size());
  if (lacking > 1 || change.size < limits.proof(split.builds[0].error)) return std::nullopt;
  const Evidence evidence = weigh(split, change, calm_scatter_of(history, first, tuning), limits);
  change.evidence = evidence == Evidence::proven && lacking <= 0 ? evidence : Evidence::suspected;
  return change;
}

// Fills in the positions but `first`.
void place(Change& change, const History& history) {
  const Readings all = history.readings;
  const auto moved = [&](const Reading& reading) {
    return change.before.on(reading.device).familiar &&
           change.before.distance(reading).value / change.size > 0.5;
  };
  const Readings after = all.subspan(change.first);
  const auto witness = std::ranges::find_if(after, moved);
  change.sure_end = change.sure_first = change.first;
  if (witness != after.end()) {
    change.sure_first = history.build_start(change.first + static_cast<std::size_t>(witness - after.begin()));
    // A reading is surely of the old level if its card moved later, or has not since a sure one.
    std::size_t sure = history.carried;
    for (std::size_t i = sure + 1; i < change.first; ++i) {
      const auto own = [&](const Reading& other) { return other.device == all[i].device; };
      if (all[i].build == all[sure].build || std::ranges::any_of(all.first(sure + 1), own) ||
          std::ranges::any_of(after, [&](const Reading& other) { return own(other) && moved(other); })) {
        sure = i;
      }
    }
    change.sure_end = sure + 1;
  }

  const auto rank = [&](std::size_t i, double handicap) {
    const double miss = std::abs(change.before.distance(all[i]).value - change.size);
    return std::pair(!moved(all[i]),
                     std::max(miss, std::min(std::abs(change.size) / 4, 3 * change.before.noise)) + handicap);
  };
  change.shown = change.onset == Onset::creep ? history.newest() : change.first;
  for (std::size_t i = change.shown + 1; i < all.size(); ++i) {
    if (rank(i, kRounding) < rank(change.shown, 0)) change.shown = i;
  }
}

}  // namespace

Change locate_change(const History& history, double prior_noise, const ChangeLimits& limits,
                     std::optional<BuildId> suspected) {
  const Tuning& tuning = limits.tuning;
  const std::size_t newest = history.newest();
  const double noise = scatter_of(history, 0, newest, prior_noise, tuning).noise(prior_noise, tuning);
  const Search search(estimate_level(history, newest, noise, tuning), tuning);

  Change change;
  change.first = newest;
  double least = std::numeric_limits<double>::infinity();
  double solver_cost = 0;  // a change of solver is an event of its own, which a step should not reach across
  for (std::size_t first = newest; first > history.carried; first = history.build_start(first - 1)) {
    const Reading& reading = history.readings[first];
    const Split split(history, first, noise, tuning);
    const double before = search.cost_before(split);
    const auto consider = [&](Onset onset, double extra) {
      const double cost = before + extra + search.cost_after(split, onset);
      if (cost >= least - 10 * kRounding) return;
      least = cost;
      change.first = first;
      change.onset = onset;
    };
    consider(Onset::step, solver_cost - (suspected == reading.build ? search.outlier_cost() / 2 : 0));
    if (static_cast<double>(split.builds.size()) >= tuning.creep_builds) consider(Onset::creep, 0);
    if (reading.new_solver) solver_cost = 2 * search.outlier_cost();
  }

  const Scatter scatter = scatter_of(history, 0, change.first, prior_noise, tuning);
  const Split split(history, change.first, scatter.noise(prior_noise, tuning), tuning);
  change.before = split.before;
  change.size = split.size(change.onset, tuning);
  change.evidence = weigh(split, change, scatter, limits);
  if (const std::optional<Change> stay = lasting_stay(history, noise, prior_noise, limits)) {
    const bool later = stay->first > change.first && change.onset == Onset::step;
    if (stay->evidence > change.evidence || (stay->evidence == change.evidence && later)) change = *stay;
  }
  // What looks like a step across forgotten builds came about too slowly to be seen in them.
  if (history.gap && change.first <= History::kAnchor) {
    change.onset = Onset::creep;
    if (change.evidence != Evidence::proven ||
        std::abs(change.size) < tuning.creep_factor * limits.min_change)
      change.evidence = Evidence::none;
  }
  place(change, history);
  // Carried readings can mislead, so a rise must show between two measured ones.
  const Readings good = Readings(history.readings).first(change.sure_end).subspan(history.carried);
  const double shown =
      history.readings[change.shown].value - std::ranges::min(good, {}, &Reading::value).value;
  if (change.size > 0 && shown < limits.min_change)
    change.evidence = std::min(change.evidence, Evidence::weak);
  return change;
}

}  // namespace convwatch::server
