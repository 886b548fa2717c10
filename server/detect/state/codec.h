#pragma once

#include <string>
#include <string_view>

#include "server/detect/state/series_state.h"
#include "server/detect/state/step_state.h"

namespace convwatch::server {

std::string encode(const SeriesState& state);
std::string encode(const StepState& state);

// Into a new state. False if the bytes are damaged or of another version.
bool decode(std::string_view bytes, SeriesState& state);
bool decode(std::string_view bytes, StepState& state);

}  // namespace convwatch::server
