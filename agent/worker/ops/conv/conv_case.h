#pragma once

#include <memory>
#include <string_view>

#include "agent/worker/ops/case.h"
#include "agent/worker/ops/conv/reference.h"

namespace convwatch::agent {

// Its operands are those of ConvTensors. Throws InputError for a bad key.
std::unique_ptr<Case> make_conv_case(std::string_view key, std::shared_ptr<ConvReference> reference);

}  // namespace convwatch::agent
