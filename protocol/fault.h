#pragma once

#include "protocol/run.h"

namespace convwatch {

// Wrong, crashed, hung or in error; not a skip.
inline bool is_fault(Status status) {
  return status != Status::ok && status != Status::unsupported && status != Status::out_of_memory;
}

}  // namespace convwatch
