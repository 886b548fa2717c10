#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "agent/worker/device/device.h"

namespace convwatch::agent {

// Packed regions of device memory with a guard zone before and after each. The allocation is kept for the
// next problem, since allocating costs more than running a small layer.
class GuardedMemory {
 public:
  explicit GuardedMemory(Device& device) : device_(device) {}

  // The memory that regions of these sizes take.
  static std::size_t bytes_for(std::span<const std::size_t> sizes);

  std::size_t held_bytes() const { return capacity_; }
  void release();

  // Replaces the regions. Throws Failure(out_of_memory), naming `what`, without trying an allocation that
  // cannot succeed.
  std::vector<void*> lay_out(std::span<const std::size_t> sizes, const char* what);

  void write_guards();
  std::int64_t overwritten_guard_bytes();

 private:
  void reserve(std::size_t bytes, const char* what);

  Device& device_;
  Buffer buffer_;
  std::size_t capacity_ = 0;
  std::vector<std::span<std::byte>> guards_;
};

}  // namespace convwatch::agent
