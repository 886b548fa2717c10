#include "agent/worker/device/gpu/launch.h"

namespace convwatch {
std::span<const EmbeddedFile> device_kernels();
}

#define KERNEL(name) GPU_KERNEL(device_kernels, name)

namespace convwatch::agent::gpu {

Error fill(Grid grid, void* data, std::int64_t elements, const Fill& values) {
  return KERNEL(cw_fill)(on(grid), data, elements, values);
}

Error scan_output(Grid grid, const void* output, Format format, std::int64_t elements, Tally* tallies) {
  return KERNEL(cw_scan)(on(grid), output, format, elements, tallies);
}

Error merge_tallies(Grid grid, const Tally* tallies, Tally* totals) {
  return KERNEL(cw_merge)(on(grid), tallies, totals);
}

Error digest_parts(Grid grid, const void* data, std::int64_t bytes, std::uint64_t* sums) {
  return KERNEL(cw_digest)(on(grid), data, bytes, sums);
}

Error hold(Stream stream, const unsigned* flag, unsigned ticket, long long most_ticks) {
  return KERNEL(cw_hold)({stream, 1, 1}, flag, ticket, most_ticks);
}

Error pace(Stream stream, float* sink) {
  return KERNEL(cw_pace)({stream, 1, 1}, sink, 0.5F);
}

Error probe_fp64(Grid grid, double* sink) {
  return KERNEL(cw_probe)(on(grid), sink, 0.5);
}

}  // namespace convwatch::agent::gpu
