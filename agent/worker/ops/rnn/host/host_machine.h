#pragma once

#include <memory>

#include "agent/worker/ops/rnn/machine.h"

namespace convwatch::agent::rnn {

std::unique_ptr<Machine> make_host_machine();

}  // namespace convwatch::agent::rnn
