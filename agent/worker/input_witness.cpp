#include "agent/worker/input_witness.h"

#include <algorithm>

namespace convwatch::agent {
namespace {

// Long enough to hold values other than zero in sparse inputs too.
constexpr std::size_t kWindowBytes = 16 << 10;
constexpr std::size_t kWindows = 3;

}  // namespace

InputWitness::InputWitness(Device& device, std::span<const std::byte> tensor)
    : device_(device), tensor_(tensor), before_(read()) {}

std::vector<std::byte> InputWitness::read() const {
  std::vector<std::byte> bytes(std::min(tensor_.size(), kWindows * kWindowBytes));
  if (bytes.size() == tensor_.size()) {
    device_.read(bytes.data(), tensor_.data(), bytes.size());
    return bytes;
  }
  for (std::size_t window = 0; window < kWindows; ++window) {
    const std::size_t offset = (tensor_.size() - kWindowBytes) * window / (kWindows - 1);
    device_.read(&bytes[window * kWindowBytes], &tensor_[offset], kWindowBytes);
  }
  return bytes;
}

}  // namespace convwatch::agent
