#pragma once

#include <cstdint>
#include <vector>

#include "server/detect/step/index.h"
#include "server/detect/time/life.h"

namespace convwatch::server {

// The run behind a reading, kept while a finding may quote it.
struct KeptRun {
  Mark reading;
  std::vector<StepRun::Layer> layers;
};

// The inside of a StepDetector. A change to it needs a new kStateVersion.
struct StepState {
  std::vector<CardIndex> cards;  // the one that ran last comes last
  std::uint32_t tracks = 0;      // how many have been begun
  TimeState times;
  std::vector<KeptRun> runs;
};

}  // namespace convwatch::server
