#pragma once

#include "agent/worker/device/gpu/kernels/entry_points.h"
#include "agent/worker/ops/rnn/steps.h"

// The reference's kernels and their arguments, as the host and the card both see them.
namespace convwatch::agent::rnn {

// A block sums a square tile of a product, so many depths at a time.
inline constexpr int kTile = 64;
inline constexpr int kTileDepth = 16;

// One step's product has too few tiles for a card, so its depth is split as well.
struct SplitProduct {
  Product product;
  std::int64_t splits;
  std::int64_t split_depth;
  Matrix partial_sums;  // a row for each split, with an element for each of the product's

  CONVWATCH_PORTABLE std::int64_t tiles_across() const { return (product.columns + kTile - 1) / kTile; }
  CONVWATCH_PORTABLE std::int64_t tiles() const {
    return (product.rows + kTile - 1) / kTile * tiles_across();
  }
};

CONVWATCH_KERNEL void cw_rnn_draw(Drawing drawing);
CONVWATCH_KERNEL void cw_rnn_forward(ForwardStep step);
CONVWATCH_KERNEL void cw_rnn_backward(BackwardStep step);
CONVWATCH_KERNEL void cw_rnn_compare(Comparison comparison, Tally* tallies);
CONVWATCH_KERNEL void cw_rnn_multiply_exact(SplitProduct work);  // where b has no variances
CONVWATCH_KERNEL void cw_rnn_multiply_noisy(SplitProduct work);
CONVWATCH_KERNEL void cw_rnn_join_splits(SplitProduct work);

}  // namespace convwatch::agent::rnn
