#pragma once

#include <string>
#include <string_view>

#include "protocol/run.h"

// From another tool's values to those that a run document can hold.
namespace convwatch::agent {

// False for zero, negative and absurd times, and NaN.
bool is_usable_time(double ms);

std::string as_name(std::string_view text);
std::string as_text(std::string_view text);

// Adds nothing for an empty name or value, or to a full map.
void record(StringMap& environment, std::string_view name, std::string_view value);

// "Radeon RX 9070 XT" gives "radeon-rx-9070-xt".
std::string as_target_word(std::string_view text);

// Adds one more attempt of the same solver. The worst status stands, with the largest error.
// Gives false if a sample did not fit.
bool add_repeat(Measurement& measurement, const Measurement& repeat);

// "0.41 ms to 57.9 ms", if the times are too far apart to be of the same thing. Otherwise empty.
std::string wide_spread(const std::vector<double>& time_ms);

}  // namespace convwatch::agent
