#pragma once

#include <memory>

#include "agent/worker/device/gpu/monitor/monitor.h"
#include "protocol/run.h"

namespace convwatch::agent::gpu {

struct Card {
  int multiprocessors = 0;
  StringMap environment;
  std::unique_ptr<Monitor> monitor;  // may be null
};

// Makes card `index` the runtime's current one. Throws CannotRun if there is none, or Failure.
Card select_card(int index);

}  // namespace convwatch::agent::gpu
