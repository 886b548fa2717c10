#pragma once

#include <string>
#include <string_view>

#include "protocol/run.h"

namespace convwatch::agent::gpu {

// The name under which a card's history is kept. It is the runtime's, unless that one fits many models, and
// it ends in the partition modes that are not the default. `driver` is what the card's monitor knows.
std::string amd_card_name(std::string_view reported, std::string_view architecture, int compute_units,
                          const StringMap& driver);

}  // namespace convwatch::agent::gpu
