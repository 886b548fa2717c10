#include "agent/worker/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace convwatch::agent {
namespace {

constexpr std::size_t kGuardBytes = 16 << 10;
constexpr std::size_t kAlignment = 4 << 10;

// Huge or NaN in every floating-point type, so that a read out of bounds shows in the output too.
constexpr std::uint8_t kGuardByte = 0xfe;

// Beyond any device, and small enough that sums of a few do not overflow.
constexpr std::size_t kImpossibleBytes = std::numeric_limits<std::size_t>::max() / 8;

std::size_t guarded_size(std::size_t bytes) {
  return (std::min(bytes, kImpossibleBytes) + kAlignment - 1) / kAlignment * kAlignment + kGuardBytes;
}

double gigabytes(std::size_t bytes) {
  return static_cast<double>(bytes) / 1e9;
}

}  // namespace

std::size_t GuardedMemory::bytes_for(std::span<const std::size_t> sizes) {
  std::size_t total = kGuardBytes;
  for (const std::size_t size : sizes) total += guarded_size(size);
  return total;
}

void GuardedMemory::release() {
  guards_.clear();
  buffer_.reset();
  capacity_ = 0;
}

void GuardedMemory::reserve(std::size_t bytes, const char* what) {
  if (bytes <= capacity_) return;
  release();
  if (const std::size_t available = device_.free_bytes(); bytes > available) {
    throw Failure(Status::out_of_memory,
                  fmt::format("{:.3g} GB are needed for the {}, and {:.3g} GB are free", gigabytes(bytes),
                              what, gigabytes(available)));
  }
  buffer_ = device_.allocate(bytes);
  capacity_ = bytes;
}

std::vector<void*> GuardedMemory::lay_out(std::span<const std::size_t> sizes, const char* what) {
  reserve(bytes_for(sizes), what);
  guards_.assign({std::span(buffer_.get(), kGuardBytes)});
  std::vector<void*> regions;
  std::byte* next = buffer_.get() + kGuardBytes;
  for (const std::size_t size : sizes) {
    regions.push_back(next);
    guards_.emplace_back(next + size, guarded_size(size) - size);
    next += guarded_size(size);
  }
  return regions;
}

void GuardedMemory::write_guards() {
  for (const auto guard : guards_) device_.fill_bytes(guard.data(), guard.size(), kGuardByte);
}

std::int64_t GuardedMemory::overwritten_guard_bytes() {
  std::int64_t overwritten = 0;
  std::vector<std::uint8_t> copy;
  for (const auto guard : guards_) {
    copy.resize(guard.size());
    device_.read(copy.data(), guard.data(), guard.size());
    overwritten += std::ssize(copy) - std::ranges::count(copy, kGuardByte);
  }
  return overwritten;
}

}  // namespace convwatch::agent
