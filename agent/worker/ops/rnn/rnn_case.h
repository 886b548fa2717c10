#pragma once

#include <memory>
#include <string_view>

#include "agent/worker/device/device.h"
#include "agent/worker/ops/case.h"
#include "agent/worker/ops/rnn/machine.h"

namespace convwatch::agent {

// Its operands are those of tensors.h. The device outlives it. Throws InputError for a bad key.
std::unique_ptr<Case> make_rnn_case(std::string_view key, Device& device,
                                    std::shared_ptr<rnn::Machine> machine);

}  // namespace convwatch::agent
