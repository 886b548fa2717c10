#include "agent/worker/device/gpu/tallies.h"

#include <vector>

namespace convwatch::agent::gpu {

Tallies::Tallies(Grid grid) : grid_(grid), buffer_(make_buffer(bytes())) {}

// The blocks' totals too, so that a merge that does not run cannot leave those of the check before.
Tally* Tallies::start() {
  require(GPU(MemsetAsync)(buffer_.get(), 0, bytes(), grid_.stream), "start the check");
  return as<Tally>(buffer_);
}

Tally Tallies::total() {
  Tally* totals = as<Tally>(buffer_) + threads();
  require(merge_tallies(grid_, as<Tally>(buffer_), totals), "finish the check");
  std::vector<Tally> blocks(grid_.blocks);
  copy(grid_.stream, blocks.data(), totals, blocks.size() * sizeof(Tally));
  Tally sum{};
  for (const Tally& block : blocks) sum.merge(block);
  return sum;
}

}  // namespace convwatch::agent::gpu
