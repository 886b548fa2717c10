#include "agent/worker/input_witness.h"

#include <algorithm>
#include <cstring>

namespace convwatch::agent {
namespace {

// Long enough to hold values other than zero in sparse inputs too.
constexpr std::int64_t kWindowBytes = 16 << 10;
constexpr std::int64_t kWindows = 3;

}  // namespace

InputWitness::InputWitness(const Operand& input, const Fill& fill) {
  const std::int64_t size = format_bytes(input.format);
  const auto watch = [&](std::int64_t first, std::int64_t count) {
    std::vector<std::byte> expected(static_cast<std::size_t>(count * size));
    for (std::int64_t i = 0; i < count; ++i) store(expected.data(), input.format, i, fill.value(first + i));
    windows_.push_back({static_cast<const std::byte*>(input.data) + first * size, std::move(expected)});
  };
  const std::int64_t window = kWindowBytes / size;
  if (input.elements > kWindows * window) {
    for (std::int64_t i = 0; i < kWindows; ++i) watch((input.elements - window) * i / (kWindows - 1), window);
  } else if (input.elements > 0) {
    watch(0, input.elements);
  }
}

bool InputWitness::intact(Device& device) const {
  return std::ranges::all_of(windows_, [&](const Window& window) {
    std::vector<std::byte> found(window.expected.size());
    device.read(found.data(), window.data, found.size());
    return std::memcmp(found.data(), window.expected.data(), found.size()) == 0;
  });
}

}  // namespace convwatch::agent
