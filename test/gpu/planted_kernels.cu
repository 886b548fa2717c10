#include "agent/worker/device/gpu/kernels/thread.h"
#include "test/gpu/planted_kernels.h"

namespace convwatch::agent::gpu {
namespace {

// What a byte offset kept in 32 bits makes of an fp16 index.
__device__ std::int64_t wrapped(std::int64_t index) {
  return static_cast<std::uint32_t>(index * 2) / 2;
}

}  // namespace

CONVWATCH_KERNEL void planted_pointwise(Pointwise p, Fault fault, long long stall_ticks) {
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
  const long long start = ticks();
  while (fault == Fault::stall && ticks() - start < stall_ticks) {
  }
}

CONVWATCH_KERNEL void planted_delay(long long delay_ticks) {
  const long long start = ticks();
  while (ticks() - start < delay_ticks) {
  }
}

}  // namespace convwatch::agent::gpu
