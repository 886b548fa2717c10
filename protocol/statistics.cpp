#include "protocol/statistics.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

namespace convwatch {

double median(std::span<const double> values) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::vector<double> copy(values.begin(), values.end());
  const auto upper = copy.begin() + std::ssize(copy) / 2;
  std::nth_element(copy.begin(), upper, copy.end());
  return copy.size() % 2 == 1 ? *upper : std::midpoint(*std::max_element(copy.begin(), upper), *upper);
}

}  // namespace convwatch
