#pragma once

#include <vector>

#include "agent/worker/library/onednn/api.h"
#include "agent/worker/ops/rnn/tensors.h"

// One layer of a recurrent problem, with both its directions, as oneDNN describes it. A layer is a primitive
// of its own, as in PyTorch: oneDNN's stacks do not feed one direction's output to the other.
namespace convwatch::agent::onednn {

// Data and weights have the problem's type. The bias, the cell state and all gradients are fp32.
Format format_in(const RnnProblem& problem, Slot slot);

// With the layout of the weights left open.
Recurrent describe_layer(const Api& api, const RnnProblem& problem, std::int64_t layer, bool backward);

// Moves a layer's parameters and their gradients between our operands and oneDNN's layouts.
class LayerParameters {
 public:
  // All arguments outlive it.
  LayerParameters(const Api& api, const RnnProblem& problem, std::int64_t layer, const Operands& operands);

  // `slot` is that of a matrix, the bias, or a gradient of them. A gradient that the problem lacks is zeros.
  void put(Slot slot, const void* descriptor, void* data) const;
  // For the gradients, once after each put().
  void take(Slot slot, const void* descriptor, void* data) const;

 private:
  // Calls visit(ours, first, elements) for each gate of the slot; `first` is its place in plain order.
  template <class Visit>
  void for_each_block(Slot slot, Visit visit) const;
  Handle plain_matrix(Slot slot) const;

  const Api& api_;
  const RnnProblem& p_;
  std::int64_t layer_;
  std::vector<RnnGateBlock> blocks_;
};

void convert(const void* from, Format from_format, void* to, Format to_format, std::int64_t elements);

}  // namespace convwatch::agent::onednn
