#include "server/detect/time/history.h"

#include <algorithm>

namespace convwatch::server {

std::size_t History::build_start(std::size_t index) const {
  while (index > 0 && readings[index - 1].build == readings[index].build) --index;
  return index;
}

std::size_t History::builds_in(std::size_t from, std::size_t to) const {
  std::size_t builds = 0;
  for (std::size_t i = from; i < to; ++i) builds += i == from || readings[i].build != readings[i - 1].build;
  return builds;
}

void History::trim() {
  while (readings.size() > kWindow) {
    const std::size_t oldest = carried > 0 ? 0 : kAnchor;
    if (readings.size() <= kCapacity - kCards && builds_in(oldest, readings.size()) <= kBuilds) return;
    readings.erase(readings.begin() + static_cast<std::ptrdiff_t>(oldest));
    gap = carried == 0;
    if (carried > 0) --carried;
  }
}

void History::move(std::size_t end, std::size_t first, double shift) {
  readings.erase(readings.begin() + static_cast<std::ptrdiff_t>(end),
                 readings.begin() + static_cast<std::ptrdiff_t>(first));
  for (std::size_t i = carried; i < end; ++i) {
    readings[i].ms = 0;
    readings[i].value = static_cast<float>(readings[i].value + shift);  // as it is saved
  }
  carried = end;
  tied = false;
  gap = false;
}

}  // namespace convwatch::server
