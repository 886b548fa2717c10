#include "agent/worker/library/cudnn/rnn.h"

#include <algorithm>
#include <array>
#include <limits>

#include "agent/worker/library/cudnn/rnn_api.h"
#include "agent/worker/ops/rnn/tensors.h"

namespace convwatch::agent::cudnn {
namespace {

constexpr std::array kAlgorithmNames{"standard", "persist_static", "persist_dynamic",
                                     "persist_static_small_h"};
constexpr std::size_t kAlignment = 256;

ElementType type_of(DataType type) {
  if (type == DataType::fp16) return ElementType::fp16;
  return type == DataType::bf16 ? ElementType::bf16 : ElementType::fp32;
}

// As PyTorch chooses. Ordinary math allows TF32.
MathType math_of(DataType type) {
  if (type == DataType::fp32) return MathType::fma;
  return type == DataType::fp16 ? MathType::tensor_op : MathType::ordinary;
}

class RnnPlan final : public Plan {
 public:
  RnnPlan(const Api& api, const RnnApi& calls, void* handle, Device& device, const RnnProblem& problem,
          RnnAlgorithm algorithm)
      : api_(api), calls_(calls), handle_(handle), device_(device), p_(problem) {
    describe_layers(algorithm);
    describe_data();
    api.check_support(calls.weight_bytes(handle, rnn_.get(), &weights_.bytes), "the weights of this problem");
    api.check_support(calls.temporary_bytes(handle, rnn_.get(), ForwardMode::training, x_.get(), &work_.bytes,
                                            &reserve_.bytes),
                      "this algorithm for this problem");
    if (p_.direction == Direction::wgrad) gradients_.bytes = weights_.bytes;
    for (Region* region : {&weights_, &gradients_, &reserve_, &work_}) {
      region->offset = (workspace_bytes_ + kAlignment - 1) / kAlignment * kAlignment;
      workspace_bytes_ = region->offset + region->bytes;
    }
  }

  std::size_t workspace_bytes() const override { return workspace_bytes_; }
  bool is_repeatable() const override { return p_.direction == Direction::fwd; }
  bool is_many_kernels() const override { return true; }

  void prepare(const Operands& operands, void* workspace) override {
    tensors_ = rnn_tensors(operands);
    // cuDNN's buffers of parameters may have gaps, which frameworks clear.
    for (const Region& region : {weights_, gradients_})
      device_.fill_bytes(region.in(workspace), region.bytes, 0);
    for (const RnnGateBlock& block : rnn_gate_blocks(p_, operands)) {
      device_.copy(locate(block, weights_.in(workspace)), block.value, block.bytes);
      if (block.gradient != nullptr)
        device_.copy(locate(block, gradients_.in(workspace)), block.gradient, block.bytes);
    }
    if (p_.direction != Direction::fwd) run(Direction::fwd, workspace);
    if (p_.direction == Direction::wgrad) run(Direction::dgrad, workspace);
  }

  void launch(const Operands& /*operands*/, void* workspace) override { run(p_.direction, workspace); }

  void export_outputs(const Operands& operands, void* workspace) override {
    if (p_.direction != Direction::wgrad) return;
    for (const RnnGateBlock& block : rnn_gate_blocks(p_, operands))
      device_.copy(block.gradient, locate(block, gradients_.in(workspace)), block.bytes);
  }

 private:
  using Owned = std::unique_ptr<void, Code (*)(void*)>;

  struct Region {
    std::size_t offset = 0;
    std::size_t bytes = 0;

    void* in(void* workspace) const { return static_cast<std::byte*>(workspace) + offset; }
  };

  Owned make(const RnnApi::Lifetime& lifetime) const {
    void* descriptor = nullptr;
    api_.check(lifetime.create(&descriptor), "make a descriptor");
    return {descriptor, lifetime.destroy};
  }

  // Equal lengths are the same bytes packed or padded. PyTorch calls them padded, and cuDNN's paths differ.
  void describe_layers(RnnAlgorithm algorithm) {
    constexpr std::array kCells{CellMode::relu, CellMode::tanh, CellMode::lstm, CellMode::gru};
    const auto hidden = static_cast<int>(p_.hidden);
    api_.check(calls_.set_dropout(dropout_.get(), handle_, 0, nullptr, 0, 0), "turn dropout off");
    api_.check_support(
        calls_.set_rnn(rnn_.get(), algorithm, kCells.at(static_cast<std::size_t>(p_.cell)),
                       p_.bias ? BiasMode::both : BiasMode::none,
                       p_.bidirectional ? DirectionMode::both : DirectionMode::one, InputMode::linear,
                       type_of(p_.dtype), ElementType::fp32, math_of(p_.dtype), static_cast<int>(p_.input),
                       hidden, hidden, static_cast<int>(p_.layers), dropout_.get(),
                       p_.lengths_vary() ? 0 : kPaddedData),
        "these recurrent layers");
    if (algorithm == RnnAlgorithm::persist_dynamic) {
      api_.check_support(calls_.build_dynamic(handle_, rnn_.get(), static_cast<int>(p_.batch)),
                         "to build this algorithm");
    }
  }

  void describe_data() {
    const std::vector<std::int64_t> wide = p_.sequence_lengths();
    const std::vector<int> lengths(wide.begin(), wide.end());
    const auto batch = static_cast<int>(p_.batch);
    const auto hidden = static_cast<int>(p_.hidden);
    for (const auto& [descriptor, width] :
         {std::pair{x_.get(), p_.input}, {y_.get(), p_.ways() * p_.hidden}}) {
      api_.check_support(calls_.set_data(descriptor, type_of(p_.dtype),
                                         p_.lengths_vary() ? DataLayout::packed : DataLayout::padded,
                                         static_cast<int>(p_.steps), batch, static_cast<int>(width),
                                         lengths.data(), nullptr),
                         "these sequences");
    }
    const std::array sizes{static_cast<int>(p_.layers * p_.ways()), batch, hidden};
    const std::array strides{batch * hidden, hidden, 1};
    api_.check_support(calls_.set_tensor(state_.get(), type_of(p_.dtype), 3, sizes.data(), strides.data()),
                       "these states");
  }

  // cuDNN's gates are in our order, the input's side first.
  void* locate(const RnnGateBlock& block, void* buffer) const {
    void* matrix = nullptr;
    void* bias = nullptr;
    const int id = block.gate + (block.recurrent ? static_cast<int>(p_.gates()) : 0);
    api_.check(calls_.locate(handle_, rnn_.get(), block.unit, weights_.bytes, buffer, id, matrix_.get(),
                             &matrix, bias_.get(), &bias),
               "locate a parameter");
    void* const found = block.is_bias ? bias : matrix;
    if (found == nullptr) throw Failure(Status::error, "cuDNN has no place for a parameter");
    return found;
  }

  void run(Direction pass, void* workspace) const {
    const RnnTensors& t = tensors_;
    void* const state = state_.get();
    void* const weights = weights_.in(workspace);
    void* const work = work_.in(workspace);
    void* const reserve = reserve_.in(workspace);
    if (pass == Direction::fwd) {
      api_.check(calls_.forward(handle_, rnn_.get(), ForwardMode::training, nullptr, x_.get(), t.x, y_.get(),
                                t.y, state, t.hx, t.hy, state, t.cx, t.cy, weights_.bytes, weights,
                                work_.bytes, work, reserve_.bytes, reserve),
                 "run the forward pass");
    } else if (pass == Direction::dgrad) {
      api_.check(calls_.backward_data(handle_, rnn_.get(), nullptr, y_.get(), t.y, t.dy, x_.get(), t.dx,
                                      state, t.hx, t.dhy, t.dhx, state, t.cx, t.dcy, t.dcx, weights_.bytes,
                                      weights, work_.bytes, work, reserve_.bytes, reserve),
                 "run the backward pass of the data");
    } else {
      api_.check(
          calls_.backward_weights(handle_, rnn_.get(), GradientMode::add, nullptr, x_.get(), t.x, state, t.hx,
                                  y_.get(), t.y, gradients_.bytes, gradients_.in(workspace), work_.bytes,
                                  work, reserve_.bytes, reserve),
          "run the backward pass of the weights");
    }
  }

  const Api& api_;
  const RnnApi& calls_;
  void* handle_;
  Device& device_;
  const RnnProblem& p_;
  Owned dropout_ = make(calls_.dropout);
  Owned rnn_ = make(calls_.rnn);
  Owned x_ = make(calls_.data);
  Owned y_ = make(calls_.data);
  Owned state_ = make(calls_.tensor);
  Owned matrix_ = make(calls_.tensor);  // these two only receive what locate() does not need
  Owned bias_ = make(calls_.tensor);
  Region weights_;
  Region gradients_;
  Region reserve_;
  Region work_;
  std::size_t workspace_bytes_ = 0;
  RnnTensors tensors_;
};

class Algorithms final : public Solvers {
 public:
  Algorithms(const Api& api, void* handle, Device& device, RnnProblem problem)
      : api_(api), calls_(api.library()), handle_(handle), device_(device), p_(std::move(problem)) {
    if (p_.layers * p_.ways() * p_.batch * p_.hidden > std::numeric_limits<int>::max())
      throw Failure(Status::unsupported, "cuDNN describes no state of 2^31 elements or more");
  }

  // cuDNN has no heuristic here. The standard algorithm is the one that takes every problem.
  std::vector<Solver> ranked(const Operands& operands) override { return {all(operands).front()}; }

  std::vector<Solver> all(const Operands& /*operands*/) override {
    std::vector<Solver> solvers;
    solvers.reserve(kAlgorithmNames.size());
    for (const char* name : kAlgorithmNames) solvers.push_back({std::to_string(solvers.size()), name});
    return solvers;
  }

  std::unique_ptr<Plan> plan(const Solver& solver) override {
    return std::make_unique<RnnPlan>(api_, calls_, handle_, device_, p_,
                                     static_cast<RnnAlgorithm>(std::stoi(solver.id)));
  }

 private:
  const Api& api_;
  RnnApi calls_;
  void* handle_;
  Device& device_;
  RnnProblem p_;
};

}  // namespace

std::unique_ptr<Solvers> rnn_solvers(const Api& api, void* handle, Device& device, std::string_view key) {
  return std::make_unique<Algorithms>(api, handle, device, parse_rnn_key(key));
}

}  // namespace convwatch::agent::cudnn
