#pragma once

#include "protocol/ops/operation.h"

namespace convwatch {

Operation conv_operation();

}  // namespace convwatch
