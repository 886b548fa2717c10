#include "server/detect/time/control.h"

#include <algorithm>
#include <tuple>

namespace convwatch::server {
namespace {

// Of a control whose build is taken to be `faster` than the level that rose. It is short of a proof.
Testimony weigh(const PairedRatio& control, double faster, double rise, const ChangeLimits& limits) {
  const double size = std::log(control.ratio) - faster;
  const bool shows_loss = std::log(control.low) - faster > limits.least_control();
  const double telling = std::max(limits.min_change, rise / 2);
  if (size >= telling) {
    const bool is_slower = shows_loss || std::min(size, rise) > std::log(limits.tuning.several_fold);
    return is_slower ? Testimony::silent : Testimony::leans;
  }
  return !shows_loss && std::log(control.high) - faster < telling ? Testimony::refutes : Testimony::doubts;
}

// A build from before a speedup is as slow as one that has lost it again, on a machine that is well.
bool may_lack_gain(const PairedRatio& control, double rise, std::span<const double> gains,
                   const ChangeLimits& limits) {
  if (std::log(control.high) < -limits.min_change) return true;
  return std::ranges::any_of(gains, [&](double gain) {
    return std::abs(std::log(control.ratio) + gain - rise) <
           limits.min_change + limits.tuning.size_scatter * gain;
  });
}

}  // namespace

Testimony testimony_of(const PairedRatio& control, double rise, const EarlierLevels& earlier,
                       const ChangeLimits& limits) {
  const double size = std::log(control.ratio);
  if (size - earlier.loss > limits.min_change &&
      std::log(control.low) - earlier.loss > limits.least_control())
    return Testimony::proves;
  // The ratio may be the old loss and no more, or the new one against a build from after the old.
  const double from_loss = std::abs(size - earlier.loss);
  const double lead = std::abs(size - rise) - from_loss;
  if (earlier.loss > 0 && from_loss < limits.min_change && lead > -limits.min_change / 2)
    return lead > limits.min_change / 2 ? weigh(control, earlier.loss, rise, limits) : Testimony::leans;
  const Testimony testimony = weigh(control, 0, rise, limits);
  return testimony > Testimony::leans && may_lack_gain(control, rise, earlier.gains, limits)
             ? Testimony::leans
             : testimony;
}

bool is_surer(const PairedRatio& one, const PairedRatio& other) {
  const auto rank = [](const PairedRatio& of) {
    return std::tuple(of.high / of.low, of.ratio, of.low, of.high);
  };
  return rank(one) < rank(other);
}

void keep_surer(std::optional<PairedRatio>& kept, const std::optional<PairedRatio>& other) {
  if (other && (!kept || is_surer(*other, *kept))) kept = other;
}

}  // namespace convwatch::server
