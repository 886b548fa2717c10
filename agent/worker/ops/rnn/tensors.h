#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "agent/worker/ops/operands.h"
#include "protocol/ops/rnn/problem.h"

// A recurrent layer's operands, all in the problem's type. Names and layouts are PyTorch's.
namespace convwatch::agent {

// A pass writes its own results. Those of the passes before it are scratch, and later ones are null.
//   fwd    writes y, hy and cy
//   dgrad  writes dx, dhx and dcx
//   wgrad  adds to the parameters' gradients
struct RnnTensors {
  // Packed: step 0 of every sequence, then step 1 of those that have one, and so on; longest sequence first.
  // A row of x has `input` values, and one of y has `hidden` for each way, the forward one first.
  void* x = nullptr;
  void* y = nullptr;
  void* dx = nullptr;
  void* dy = nullptr;
  // States, as [layers * ways, batch, hidden]. Only the LSTM has the c ones.
  void* hx = nullptr;
  void* hy = nullptr;
  void* dhx = nullptr;
  void* dhy = nullptr;
  void* cx = nullptr;
  void* cy = nullptr;
  void* dcx = nullptr;
  void* dcy = nullptr;
};

RnnTensors rnn_tensors(const Operands& operands);

// A matrix of [gates * hidden, columns], or a bias. The LSTM's gates come as i, f, g, o and the GRU's as r,
// z, n. It is an operand, and so is its gradient in wgrad.
struct RnnParameter {
  std::string name;  // "weight_ih_l0", "bias_hh_l1_reverse"
  int unit = 0;      // layer * ways + way
  bool recurrent = false;
  bool is_bias = false;
  std::int64_t columns = 1;

  std::string gradient_name() const { return "d" + name; }
};

// By unit: the input matrix, the recurrent one, and then their biases if the problem has them.
std::vector<RnnParameter> rnn_parameters(const RnnProblem& problem);

// One gate's rows of a parameter: the piece that libraries place in their own buffer of all parameters.
struct RnnGateBlock {
  int unit = 0;
  bool recurrent = false;
  bool is_bias = false;
  int gate = 0;  // in our order
  std::size_t bytes = 0;
  std::byte* value = nullptr;
  std::byte* gradient = nullptr;  // null unless the direction is wgrad
};

std::vector<RnnGateBlock> rnn_gate_blocks(const RnnProblem& problem, const Operands& operands);

// Those of the problem's direction, without their memory.
Operands rnn_operands(const RnnProblem& problem);

}  // namespace convwatch::agent
