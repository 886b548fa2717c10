#include "agent/worker/device/gpu/kernels/thread.h"
#include "test/gpu/planted_kernels.h"

namespace convwatch::agent::gpu {
namespace {

constexpr int kBlocks = 1024;
// About ten seconds: a hang to the test, yet one that leaves the card by itself.
constexpr long long kStallCycles = 20'000'000'000;

// What a byte offset kept in 32 bits makes of an fp16 index.
__device__ std::int64_t wrapped(std::int64_t index) {
  return static_cast<std::uint32_t>(index * 2) / 2;
}

__global__ void pointwise_kernel(Pointwise p, Fault fault) {
  const std::int64_t outputs = p.pixels * p.filters + (fault == Fault::overrun ? 1 : 0);
  for (std::int64_t out = thread_in_grid(); out < outputs; out += threads_in_grid()) {
    float sum = 0;
    for (std::int64_t c = 0; c < p.channels; ++c) {
      const std::int64_t in = out / p.filters * p.channels + c;
      sum += load(p.x, Format::fp16, fault == Fault::wrapped_read ? wrapped(in) : in) *
             load(p.w, Format::fp16, out % p.filters * p.channels + c);
    }
    store(p.y, Format::fp16, fault == Fault::wrapped_write ? wrapped(out) : out, sum);
  }
  if (thread_in_grid() != 0) return;
  if (fault == Fault::wild_write) store(p.y, Format::fp16, -(std::int64_t{1} << 44), 0);
  const long long start = clock64();
  while (fault == Fault::stall && clock64() - start < kStallCycles) {
  }
}

}  // namespace

Error run_pointwise(Stream stream, const Pointwise& convolution, Fault fault) {
  pointwise_kernel<<<kBlocks, kBlockThreads, 0, stream>>>(convolution, fault);
  return GPU(GetLastError)();
}

}  // namespace convwatch::agent::gpu
