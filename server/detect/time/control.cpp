#include "server/detect/time/control.h"

#include <algorithm>
#include <tuple>

namespace convwatch::server {
namespace {

// Of a control that is short of a proof, if its build lies at the level that rose.
Testimony weigh(const PairedRatio& control, double rise, const ChangeLimits& limits) {
  const double size = std::log(control.ratio);
  const bool shows_loss = std::log(control.low) > limits.least_control();
  const double telling = std::max(limits.min_change, rise / 2);
  if (size >= telling) {
    const bool is_slower = shows_loss || std::min(size, rise) > std::log(limits.tuning.several_fold);
    return is_slower ? Testimony::silent : Testimony::leans;
  }
  return !shows_loss && std::log(control.high) < telling ? Testimony::refutes : Testimony::doubts;
}

// A build from before a slowdown shows that loss, also on a night when only the machine is slow.
bool may_show_old_loss(const PairedRatio& control, double rise, double loss, const ChangeLimits& limits) {
  const double size = std::log(control.ratio);
  return loss > 0 &&
         std::abs(size - loss) < std::min(limits.min_change, std::abs(size - rise) + limits.min_change / 2);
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
  const Testimony testimony = weigh(control, rise, limits);
  const bool may_mislead = testimony == Testimony::silent
                               ? may_show_old_loss(control, rise, earlier.loss, limits)
                               : may_lack_gain(control, rise, earlier.gains, limits);
  return may_mislead ? Testimony::leans : testimony;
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
