#pragma once

#include <cmath>
#include <limits>

#include "server/detect/finding.h"
#include "server/detect/thresholds.h"

// In this folder a time is the natural logarithm of one, so a difference is a ratio and the unit drops out.
namespace convwatch::server {

inline constexpr double kRounding = 1e-4;  // a smaller difference must not break a tie, or the unit would
inline constexpr double kNever = std::numeric_limits<double>::infinity();

// The constants of the time rule. A change needs a new kRulesVersion.
struct Tuning {
  // Level and noise. A prior counts as so many observations.
  double prior_noise = 0.02;
  double prior_noise_weight = 2;
  double prior_card_sigma = 0.03;  // between cards of one model
  double prior_card_weight = 1;
  double outlier_sigmas = 4;  // a reading further out tells no more than one this far

  // Locating a change. Costs are in units of log likelihood.
  double search_sigmas = 3;   // a build nearer to the level and to the anchor starts no search
  double size_scatter = 0.1;  // the readings after a change may differ by this share of it
  double creep_cost = 5;      // a step is the likelier story
  double creep_builds = 5;    // the fewest that make a creep

  // Weighing it.
  double suspicion = 0.65;    // the share of Thresholds::sigmas that raises a suspicion
  double creep_factor = 2;    // times min_change: creep is tested again and again on the same anchor
  double several_fold = 1.8;  // needs no second run
  double margin = 3;          // standard errors by which most builds must pass min_change
  double drop_runs = 4;       // that confirm a drop: a false one makes the next night a slowdown

  double strange_builds = 3;  // until then, unfamiliar cards alone must show twice as much
  double widest_card = 1.25;  // no card lies further from the others, so beyond it they need not
  double chance = 0.005;      // that the series' usual range gives all the runs of a confirmed change
  double mode_share = 0.1;    // a level at which the series spends more of its time is no news

  double control_guard = 0.2;  // times min_change: a control's interval must lie above it to show a loss

  double stay_builds = 4;  // the fewest that make a second mode the level; more if it has stayed before

  // A finding's life.
  double lasting_builds = 3;  // they tell a level from an excursion, or from another user of the device
  double patience = 5;        // builds after which a suspicion lapses

  // What is watched.
  FindingKind kind = FindingKind::slowdown;
  double loudest_noise = kNever;  // times the smallest change
  double min_change_share = 1;    // of Thresholds::min_change
  double ceiling = kNever;        // times min_change: a larger rise is left to others
};

inline constexpr Tuning kLayerTuning;
inline constexpr Tuning kStepTuning{.prior_noise = 0.004,
                                    .margin = 0.5,
                                    .strange_builds = kNever,
                                    .kind = FindingKind::broad_slowdown,
                                    .loudest_noise = 1,
                                    .min_change_share = 0.3,
                                    .ceiling = 2};

// The constants with one series' thresholds.
struct ChangeLimits {
  ChangeLimits(const Tuning& constants, const Thresholds& thresholds)
      : tuning(constants),
        min_change(std::log1p(constants.min_change_share * thresholds.min_change)),
        ceiling(std::log1p(constants.ceiling * thresholds.min_change)),
        sigmas(thresholds.sigmas) {}

  // The changes that raise a suspicion and that prove one, given their standard error.
  double suspicion(double error) const { return std::hypot(min_change, tuning.suspicion * sigmas * error); }
  double proof(double error) const { return std::hypot(min_change, sigmas * error); }

  double least_control() const { return tuning.control_guard * min_change; }

  const Tuning& tuning;
  double min_change;
  double ceiling;
  double sigmas;
};

}  // namespace convwatch::server
