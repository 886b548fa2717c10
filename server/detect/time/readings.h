#pragma once

#include <vector>

#include "server/detect/time/level.h"

namespace convwatch::server {

// Turns a build's runs, one Reading each, into one for each card: its middle run, or the faster of two middle
// ones, since disturbances only add time. Of too many cards, those that `level` knows are kept.
void merge_by_card(std::vector<Reading>& runs, const Level* level);

}  // namespace convwatch::server
