#include "server/detect/time/life.h"

#include <algorithm>
#include <utility>

#include "server/detect/time/control.h"

namespace convwatch::server {
namespace {

// Of the present level over the one before the slowdown.
double rise_of(const TimeFinding& slowdown, const Level& level) {
  Few<double> rises;
  for (const Mark& good : slowdown.good) {
    if (level.on(good.device).familiar) rises.add(level.on(good.device).level - good.value);
  }
  return rises.empty() ? slowdown.rise : rises.median();
}

class Life {
 public:
  Life(TimeState& state, Step& step, const BuildTimes& build, const Level& level, double prior_noise,
       const ChangeLimits& limits)
      : state_(state),
        history_(state.history),
        step_(step),
        build_(build),
        level_(level),
        prior_noise_(prior_noise),
        limits_(limits),
        tuning_(limits.tuning),
        distance_(level.distance(build.readings, tuning_)) {}

  void run() {
    const bool recovered = close_recovered();
    if (recovered || state_.suspect || is_off()) {
      const Change change =
          locate_change(history_, prior_noise_, limits_,
                        state_.suspect ? std::optional(state_.suspect->finding.first_bad) : std::nullopt);
      const Testimony testimony = hear_control(change);
      if (recovered) {
        settle(change);
      } else if (testimony == Testimony::refutes) {
        return refute(change);
      } else {
        judge(change, testimony);
      }
    }
    if (!state_.suspect && !moved_) note_outvoted();
    if (state_.slowdowns.empty() || suspects_a_rise()) return;
    // With nothing on top of it any more, a suspicion that was set aside shows again.
    TimeFinding& newest = state_.slowdowns.back();
    if (!newest.finding.confirmed_at && newest.good_builds == 0 && !is_doubted(newest))
      step_.confirm(newest.finding);
    follow(newest);
  }

 private:
  // Whether the search could find anything. Most builds end here.
  bool is_off() const {
    const std::size_t anchor = history_.carried + History::kAnchor;
    return is_off(level_) ||
           (anchor < history_.newest() && is_off(estimate_level(history_, anchor, level_.noise, tuning_)));
  }

  // The build stands out from the noise, or ends a long stretch on one side of the level.
  bool is_off(const Level& level) const {
    const double distance = level.distance(build_.readings, tuning_).value;
    if (std::abs(distance) <= limits_.min_change) return false;
    const Readings all = history_.readings;
    const Readings stretch = all.last(std::min(all.size() - history_.carried, History::kAnchor));
    const double calm = calm_scatter_of(history_, all.size(), tuning_).noise(prior_noise_, tuning_);
    return std::abs(distance) > tuning_.search_sigmas * level.noise ||
           (level.noise > 2 * calm && distance > tuning_.search_sigmas * calm) ||
           std::ranges::all_of(stretch, [&](const Reading& reading) {
             return std::copysign(1.0, distance) * level.distance(reading).value > limits_.min_change;
           });
  }

  // Whether this rule reports such a change, rather than only moving its level.
  bool is_ours(double size) const {
    if (size < 0) return tuning_.kind == FindingKind::slowdown;
    return size < limits_.ceiling && level_.noise < tuning_.loudest_noise * limits_.min_change;
  }

  bool suspects_a_rise() const { return state_.suspect && state_.suspect->finding.kind == tuning_.kind; }
  bool is_lasting(std::size_t from, std::size_t to) const {
    return static_cast<double>(history_.builds_in(from, to)) >= tuning_.lasting_builds;
  }

  void tell(TimeFinding& entry) {
    if (entry.told) step_.report(entry.finding);
  }

  void close(TimeFinding& entry) {
    entry.finding.fixed_at = step_.build;
    tell(entry);
  }

  void clear_suspect() {
    if (state_.suspect) close(*state_.suspect);
    state_.suspect.reset();
  }

  // The old solver is back, and too little is left to report: against the time that the finding quotes, since
  // a card's level from before the slowdown may be a guess.
  bool is_reverted(const TimeFinding& slowdown, double excess) const {
    const Finding& finding = slowdown.finding;
    return solver_changed(finding.before.solver, finding.after.solver) &&
           build_.run.solver.id == finding.before.solver.id &&
           excess < std::min(2 * limits_.min_change, slowdown.rise / 2) &&
           std::ranges::any_of(build_.readings, [&](const Reading& reading) {
             return reading.value - slowdown.before.value < limits_.min_change;
           });
  }

  bool close_recovered() {
    const bool clear_drop = -distance_.value > limits_.sigmas * distance_.error;
    for (TimeFinding& slowdown : state_.slowdowns) {
      Few<Distance> rises;
      for (const Reading& reading : build_.readings) {
        rises.add({level_.on(reading.device).level - good_level(slowdown, level_, reading.device),
                   level_.distance(reading).error});
      }
      const Distance excess{distance_.value + consensus(rises, tuning_).value, distance_.error};
      const double tolerance =
          std::clamp(rise_of(slowdown, level_) / 2, limits_.min_change / 2, limits_.suspicion(excess.error));
      const bool reverted = is_reverted(slowdown, excess.value);
      slowdown.good_builds = excess.value < tolerance || reverted ? slowdown.good_builds + 1 : 0;
      const bool at_once = clear_drop || !slowdown.finding.confirmed_at;
      if (slowdown.good_builds >= (at_once ? 1 : tuning_.lasting_builds)) close(slowdown);
    }
    return std::erase_if(state_.slowdowns,
                         [](const TimeFinding& entry) { return entry.finding.fixed_at.has_value(); }) > 0;
  }

  // After a recovery. A level that did not last stays in the history as it was: it may be a second mode,
  // unless it came with another solver or lay severalfold apart.
  void settle(const Change& change) {
    clear_suspect();
    if (change.size > -limits_.min_change / 2) return;
    const double shift = change.before.shift.value_or(-change.size);
    const bool event =
        history_.readings[history_.carried].new_solver || -change.size > std::log(tuning_.several_fold);
    const bool excursion = history_.carried > 0 && !history_.tied && !event &&
                           !is_lasting(history_.carried, change.first) &&
                           std::abs(shift + change.size) < limits_.suspicion(level_.noise) / 2;
    move(change, excursion);
  }

  void note_gains(double rise) {
    constexpr std::size_t kMostGains = 4;
    std::vector<double>& gains = state_.gains;
    if (std::ranges::none_of(gains, [&](double gain) { return gain < limits_.min_change; }))
      gains.push_back(0);
    for (double& gain : gains) gain -= rise;
    std::erase_if(gains, [&](double gain) { return gain < limits_.min_change / 2; });
    if (gains.size() > kMostGains) gains.erase(gains.begin());
  }

  void move(const Change& change, bool excursion = false) {
    for (TimeFinding& slowdown : state_.slowdowns)
      slowdown.rise = rise_of(slowdown, change.before) + change.size;
    note_gains(change.size);
    const std::size_t first = change.onset == Onset::creep ? history_.newest() : change.sure_first;
    // Readings that no card ties to the carried ones cannot join them.
    const bool joins = excursion || change.before.shift;
    history_.move(joins ? change.sure_end : history_.carried, first,
                  excursion ? 0 : -change.before.shift.value_or(0));
    history_.tied = excursion;
    moved_ = true;
  }

  TimeFinding describe(const Level& level, std::size_t end, const Reading& shown, double size) const {
    const double tolerance = std::min(tuning_.outlier_sigmas * level.noise, std::abs(size) / 6);
    const Reading* typical =
        &history_.readings[level.typical(history_, end, shown.device, tolerance, limits_.min_change)];
    // A card's few good readings may all be too high to show the change.
    if (size > 0 && shown.value - typical->value < limits_.min_change) {
      typical = &*std::ranges::min_element(
          Readings(history_.readings).first(end).subspan(history_.carried), {}, [&](const Reading& reading) {
            const double rise = shown.value - reading.value;
            return std::pair(rise < limits_.min_change, std::abs(rise - size));
          });
    }
    const Reading& good = *typical;
    TimeFinding entry{.finding = {.kind = size > 0 ? tuning_.kind : FindingKind::speedup,
                                  .first_bad = step_.build,
                                  .last_good = history_.readings[end - 1].build,
                                  .raised_at = step_.build,
                                  .before = state_.latest,
                                  .after = build_.run},
                      .before = mark_of(good),
                      .after = mark_of(shown),
                      .present = mark_of(shown)};
    entry.told = is_ours(size);
    entry.finding.before.time_ms = good.ms;
    entry.finding.after.time_ms = shown.ms;
    entry.finding.ratio = *entry.finding.after.time_ms / good.ms;
    return entry;
  }

  // A layer's finding names the likeliest build. A suite's names a window that is sure to hold the change,
  // since the other suites narrow it down.
  std::size_t blamed(const Change& change) const {
    return tuning_.kind == FindingKind::slowdown ? change.first : change.sure_first;
  }

  TimeFinding begin(const Change& change) {
    std::vector<Reading>& readings = history_.readings;
    const std::size_t end = tuning_.kind == FindingKind::slowdown ? change.first : change.sure_end;
    TimeFinding entry = describe(change.before, end, readings[change.shown], change.size);
    Finding& finding = entry.finding;
    std::size_t first = blamed(change);
    while (readings[first].blamed) ++first;
    finding.first_bad = readings[first].build;
    finding.onset = change.onset;
    if (change.onset == Onset::step && change.size > 0 && readings[change.first].corrected)
      finding.onset = Onset::correction;
    if (readings[change.first].new_solver && change.first != history_.newest() && state_.former) {
      finding.before.solver = state_.former->solver;
      finding.before.error = state_.former->error;
    }
    mark_blamed(finding.first_bad);
    return entry;
  }

  void mark_blamed(BuildId build) {
    for (Reading& reading : history_.readings) reading.blamed = reading.blamed || reading.build == build;
  }

  bool continues_suspect(const Change& change) const {
    return change.evidence != Evidence::none && suspects_a_rise() == (change.size > 0) &&
           state_.suspect->finding.first_bad == history_.readings[blamed(change)].build;
  }

  // Builds on cards that ran for the first time could not settle a suspicion, so they count for a third.
  bool has_lapsed(const Change& change) const {
    const Readings all = history_.readings;
    double thirds = 0;
    for (std::size_t end = all.size(); end > change.first;) {
      const std::size_t start = history_.build_start(end - 1);
      const bool seen = std::ranges::any_of(all.subspan(start, end - start), [&](const Reading& reading) {
        return std::ranges::count(all.first(start), reading.device, &Reading::device) > 0;
      });
      thirds += seen ? 3 : 1;
      end = start;
    }
    return thirds >= 3 * tuning_.patience;
  }

  // A further step neither bears out nor refutes a suspicion that stood clear of the noise. That stays open
  // below it, and `change` becomes the step from there.
  void set_suspect_aside(Change& change) {
    if (tuning_.kind != FindingKind::slowdown || !suspects_a_rise() || change.onset != Onset::step ||
        change.evidence < Evidence::suspected || state_.slowdowns.size() + 2 > kMostOpen ||
        change.first != history_.newest())
      return;
    History earlier = history_;
    earlier.readings.resize(change.first);
    if (earlier.newest() <= earlier.carried) return;
    const Change first = locate_change(earlier, prior_noise_, limits_, state_.suspect->finding.first_bad);
    const Reading& shown = earlier.readings[first.shown];
    const double clear = limits_.proof(first.before.distance(shown).error);
    if (first.onset != Onset::step || !continues_suspect(first) || shown.shared || first.size < clear ||
        distance_.value - first.size < std::max(clear, limits_.proof(distance_.error)))
      return;
    stack(*std::exchange(state_.suspect, {}), first);
    const Evidence evidence = change.evidence;
    change = locate_change(history_, prior_noise_, limits_);
    if (change.first == history_.newest() && change.size > limits_.min_change &&
        change.evidence >= Evidence::suspected)
      change.evidence = std::max(change.evidence, evidence);
  }

  // What the search cannot know of the newest build.
  Evidence review(const Change& change) const {
    if (change.first != history_.newest()) return change.evidence;
    if (change.size > 0)
      return build_.contested ? std::min(change.evidence, Evidence::suspected) : change.evidence;
    // Layers are fixed on the night that most of a shift is gone, so the suite must tell then what is left.
    const bool relieved =
        tuning_.kind == FindingKind::broad_slowdown && !state_.slowdowns.empty() &&
        -change.size > std::max(state_.slowdowns.back().rise / 2, limits_.proof(distance_.error));
    return relieved ? Evidence::proven : change.evidence;
  }

  // A control speaks only of a step up that the history shows. Its build may be too recent to show creep.
  bool is_step_up(const Change& change) const {
    return change.size > limits_.min_change && change.onset == Onset::step &&
           change.evidence != Evidence::none;
  }

  Testimony hear_control(const Change& change) const {
    if (!build_.control || !is_step_up(change)) return Testimony::silent;
    double known = 0;
    for (const TimeFinding& slowdown : state_.slowdowns) {
      if (slowdown.finding.confirmed_at) known = std::max(known, rise_of(slowdown, change.before));
    }
    const Testimony testimony = testimony_of(*build_.control, change.size, {known, state_.gains}, limits_);
    // A real loss must not stay a suspicion for ever on a card that is too noisy for a proof.
    const auto builds = static_cast<double>(history_.builds_in(change.first, history_.readings.size()));
    if (testimony == Testimony::leans &&
        (builds >= tuning_.stay_builds || history_.readings[change.first].new_solver))
      return Testimony::silent;
    const bool accused = change.evidence >= Evidence::suspected || suspects_a_rise();
    return accused || testimony == Testimony::proves ? testimony : Testimony::silent;
  }

  // For what the history would confirm without a search.
  bool is_doubted(const TimeFinding& entry) const {
    return build_.control && testimony_of(*build_.control, entry.rise, {}, limits_) > Testimony::leans;
  }

  // The times since the change tell of the machine. As a new level they would hide a later loss.
  void refute(const Change& change) {
    const std::size_t kept = suspects_a_rise() ? std::min(change.first, state_.trusted()) : change.first;
    if (state_.suspect && !continues_suspect(change)) clear_suspect();
    if (!state_.suspect) state_.suspect = begin(change);
    clear_suspect();
    history_.readings.resize(kept);
  }

  void judge(Change change, Testimony testimony) {
    const bool doubted = testimony >= Testimony::leans;
    if (!doubted) set_suspect_aside(change);
    change.evidence = review(change);
    if (testimony == Testimony::proves && is_step_up(change)) change.evidence = Evidence::proven;
    if (doubted) change.evidence = std::min(change.evidence, Evidence::suspected);
    const bool lapsed = has_lapsed(change);

    const bool proven = change.evidence == Evidence::proven;
    if (state_.suspect && (!continues_suspect(change) || (lapsed && !proven))) clear_suspect();
    if (proven) {
      confirm(change);
    } else if (change.evidence == Evidence::suspected && !state_.suspect && !lapsed &&
               !history_.readings[blamed(change)].blamed && state_.slowdowns.size() < kMostOpen) {
      state_.suspect = begin(change);
      tell(*state_.suspect);
    }
  }

  // One creep is one finding for as long as it goes on.
  bool extends_newest(const Change& change) const {
    if (state_.suspect || state_.slowdowns.empty() || change.size < 0) return false;
    return state_.slowdowns.size() >= kMostOpen ||
           (state_.slowdowns.back().finding.onset == Onset::creep &&
            static_cast<double>(history_.builds_in(change.first, history_.readings.size())) >=
                tuning_.creep_builds);
  }

  void confirm(const Change& change) {
    if (extends_newest(change)) return move(change);
    TimeFinding entry = state_.suspect ? *std::exchange(state_.suspect, {}) : begin(change);
    entry.finding.confirmed_at = step_.build;
    tell(entry);
    if (change.size < 0) return move(change);
    stack(std::move(entry), change);
  }

  void stack(TimeFinding entry, const Change& change) {
    const Level good = estimate_level(history_, change.sure_end, change.before.noise, tuning_);
    for (const Level::Card& card : good.cards) {
      if (entry.good.size() == History::kCards) entry.good.erase(entry.good.begin());
      // A level that one disturbed run has raised would let an ordinary slow night pass for a recovery.
      const double doubt = card.expected.doubt > limits_.min_change ? card.expected.doubt : 0;
      entry.good.push_back({card.device, card.expected.level - doubt});
    }
    entry.rise = change.size;
    move(change);
    // The slowdown below ends where this one begins, so that their costs add up to no more than the loss.
    if (!state_.slowdowns.empty() && state_.slowdowns.back().present.value > entry.before.value) {
      set_present(state_.slowdowns.back(), entry.finding.before,
                  {.build = entry.before.build,
                   .ms = *entry.finding.before.time_ms,
                   .value = entry.before.value,
                   .device = entry.before.device});
    }
    state_.slowdowns.push_back(std::move(entry));
  }

  void set_present(TimeFinding& entry, Snapshot snapshot, const Reading& reading) {
    snapshot.time_ms = reading.ms;
    entry.present = mark_of(reading);
    entry.finding.now = std::move(snapshot);
    entry.finding.now_since = step_.build;
    tell(entry);
  }

  // Only the newest slowdown follows the series, and it follows the level rather than each build.
  void follow(TimeFinding& entry) {
    const std::size_t end = history_.readings.size();
    if (state_.suspect) return;
    const Level level = estimate_level(history_, end, level_.noise, tuning_);
    const Distance off = level.distance({.value = entry.present.value, .device = entry.present.device});
    if (solver_changed(entry.finding.present().solver, build_.run.solver)) {
      const auto run = std::ranges::find(build_.readings, build_.run.time_ms, &Reading::ms);
      set_present(entry, build_.run, run == build_.readings.end() ? build_.readings.front() : *run);
    } else if (std::abs(off.value) > limits_.suspicion(off.error)) {
      const Reading& typical =
          history_.readings[level.typical(history_, end, entry.present.device, level.noise)];
      if (typical.value != entry.present.value) set_present(entry, build_.run, typical);
    }
    // What is left of a large shift may be ours.
    if (!entry.told && entry.finding.now_since == step_.build && !is_doubted(entry) &&
        entry.present.value - entry.before.value > limits_.min_change &&
        is_ours(entry.present.value - entry.before.value)) {
      entry.told = true;
      entry.finding.raised_at = step_.build;
      step_.confirm(entry.finding);
    }
  }

  // The run was a suspect until the rest of its build came, so whoever saw that learns how it ended.
  void note_outvoted() {
    if (!build_.slowest || history_.readings.back().blamed) return;
    const Distance distance = level_.distance(*build_.slowest);
    const double limit = limits_.suspicion(distance.error);
    if (distance.value <= limit || distance_.value > limit / 2) return;
    TimeFinding entry = describe(level_, history_.newest(), *build_.slowest, distance.value);
    mark_blamed(step_.build);
    close(entry);
  }

  TimeState& state_;
  History& history_;
  Step& step_;
  const BuildTimes& build_;
  const Level& level_;
  double prior_noise_;
  const ChangeLimits& limits_;
  const Tuning& tuning_;
  Distance distance_;  // of the build from the level
  bool moved_ = false;
};

}  // namespace

std::vector<Finding> TimeState::open_findings() const {
  std::vector<Finding> findings;
  for (const TimeFinding& slowdown : slowdowns) {
    if (slowdown.told) findings.push_back(slowdown.finding);
  }
  if (suspect && suspect->told) findings.push_back(suspect->finding);
  return findings;
}

std::size_t TimeState::trusted() const {
  for (std::size_t i = history.carried + 1; suspect && i < history.readings.size(); ++i) {
    if (history.readings[i].build == suspect->finding.first_bad) return i;
  }
  return history.readings.size();
}

std::optional<Finding> TimeState::drop_suspicion() {
  if (!suspect) return std::nullopt;
  history.readings.resize(trusted());
  Finding suspected = std::move(suspect->finding);
  suspect.reset();
  return suspected;
}

Level TimeState::level(double prior_noise, const Tuning& tuning) const {
  const std::size_t end = trusted();
  const double noise = scatter_of(history, 0, end, prior_noise, tuning).noise(prior_noise, tuning);
  return estimate_level(history, end, noise, tuning);
}

double good_level(const TimeFinding& slowdown, const Level& level, std::uint32_t device) {
  const auto own = std::ranges::find(slowdown.good, device, &Mark::device);
  if (own != slowdown.good.end()) return own->value;
  // A slowdown need not cost every card alike, so the other cards' good level is a guide too.
  const double rise = rise_of(slowdown, level);
  const double inferred = level.on(device).level - rise;
  return std::max(inferred, std::min(slowdown.good.back().value, inferred + rise / 8));
}

void start_times(TimeState& state, const BuildTimes& build) {
  state.history.readings.assign(build.readings.begin(), build.readings.end());
  state.latest = build.run;
}

void judge_times(TimeState& state, Step& step, const BuildTimes& build, const Level& level,
                 double prior_noise, const ChangeLimits& limits) {
  std::vector<Reading>& readings = state.history.readings;
  readings.reserve(readings.size() + build.readings.size());
  readings.insert(readings.end(), build.readings.begin(), build.readings.end());
  Life(state, step, build, level, prior_noise, limits).run();
  state.history.trim();
  if (build.readings.front().new_solver) state.former = state.latest;
  if (std::ranges::none_of(Readings(readings).subspan(state.history.carried + 1), &Reading::new_solver))
    state.former.reset();
  state.latest = build.run;
}

}  // namespace convwatch::server
