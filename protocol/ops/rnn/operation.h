#pragma once

#include "protocol/ops/operation.h"

namespace convwatch {

Operation rnn_operation();

}  // namespace convwatch
