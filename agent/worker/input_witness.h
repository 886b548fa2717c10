#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "agent/worker/device/device.h"

namespace convwatch::agent {

// Remembers the start, the middle and the end of an input tensor. The reference reads the same memory as the
// solver, so a solver that clears the wrong buffer before it computes would otherwise agree with it.
class InputWitness {
 public:
  InputWitness(Device& device, std::span<const std::byte> tensor);

  bool intact() const { return read() == before_; }

 private:
  std::vector<std::byte> read() const;

  Device& device_;
  std::span<const std::byte> tensor_;
  std::vector<std::byte> before_;
};

}  // namespace convwatch::agent
