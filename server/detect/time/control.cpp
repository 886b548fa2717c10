#include "server/detect/time/control.h"

#include <algorithm>
#include <tuple>

namespace convwatch::server {

Testimony testimony_of(const PairedRatio& control, double rise, double known, const ChangeLimits& limits) {
  const double size = std::log(control.ratio);
  const double low = std::log(control.low);
  const double least = limits.tuning.control_guard * limits.min_change;
  if (size - known > limits.min_change && low - known > least) return Testimony::proves;
  const double telling = std::max(limits.min_change, rise / 2);
  if (size >= telling) {
    const bool is_slower = low > least || std::min(size, rise) > std::log(limits.tuning.several_fold);
    return is_slower ? Testimony::silent : Testimony::leans;
  }
  return low <= least && std::log(control.high) < telling ? Testimony::refutes : Testimony::doubts;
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
