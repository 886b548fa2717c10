#pragma once

#include <span>

namespace convwatch {

// NaN for no values.
double median(std::span<const double> values);

}  // namespace convwatch
