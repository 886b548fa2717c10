#include "agent/worker/library/onednn/rnn.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "agent/worker/library/onednn/rnn_layer.h"

namespace convwatch::agent::onednn {
namespace {

constexpr std::size_t kAlignment = 4096;

// The operand that a slot of data or states stands for; null for a parameter's.
const char* operand_in(Slot slot) {
  static const std::map<Slot, std::pair<const char*, const char*>> names{
      {Slot::src, {"x", "dx"}}, {Slot::src_iter, {"hx", "dhx"}}, {Slot::src_iter_c, {"cx", "dcx"}},
      {Slot::dst, {"y", "dy"}}, {Slot::dst_iter, {"hy", "dhy"}}, {Slot::dst_iter_c, {"cy", "dcy"}}};
  const auto found = names.find(value_of(slot));
  if (found == names.end()) return nullptr;
  return is_gradient(slot) ? found->second.second : found->second.first;
}

// One layer's primitive for one pass.
struct Pass {
  std::int64_t layer;
  Recurrent described;
  Handle implementation;
};

// oneDNN has one backward primitive for the data and the weights, so dgrad and wgrad both time all of it.
class RnnPlan final : public Plan {
 public:
  // The passes are in the order in which they run.
  RnnPlan(const Api& api, const RnnProblem& problem, const std::vector<Pass>& passes)
      : api_(api), p_(problem), operands_(rnn_operands(problem)) {
    for (const Pass& pass : passes) {
      Call& call = calls_.emplace_back(Call{pass, api.primitive(pass.implementation)});
      for (const auto& tensor : pass.described.tensors) place(call, tensor.first);
      place(call, Slot::workspace);
      place(call, Slot::scratchpad);
    }
  }

  std::size_t workspace_bytes() const override { return workspace_bytes_; }
  bool is_repeatable() const override { return p_.direction == Direction::fwd; }

  void prepare(const Operands& operands, void* workspace) override {
    for (const Operand& operand : operands) {
      if (const auto copy = rooms_.find(operand.name); copy != rooms_.end() && operand.role == Role::input)
        convert(operand.data, operand.format, at(workspace, copy->second), Format::fp32, operand.elements);
    }
    for (Call& call : calls_) {
      bind(call, operands, workspace);
      if (!is_timed(call)) api_.execute(call.primitive, call.arguments);
    }
  }

  void launch(const Operands& /*operands*/, void* /*workspace*/) override {
    for (const Call& call : calls_) {
      if (is_timed(call)) api_.execute(call.primitive, call.arguments);
    }
  }

  void export_outputs(const Operands& operands, void* workspace) override {
    for (const Operand& operand : operands) {
      if (const auto copy = rooms_.find(operand.name); copy != rooms_.end() && operand.role == Role::output)
        convert(at(workspace, copy->second), Format::fp32, operand.data, operand.format, operand.elements);
    }
    if (p_.direction != Direction::wgrad) return;
    for (const Call& call : calls_) {
      const LayerParameters parameters(api_, p_, call.pass.layer, operands);
      for (const Placed& placed : call.placed) {
        if (is_gradient(placed.slot) && is_parameter(placed.slot))
          parameters.take(placed.slot, placed.descriptor, at(workspace, placed.offset));
      }
    }
  }

 private:
  struct Placed {
    Slot slot;
    const void* descriptor;
    std::size_t offset;
    std::string operand;  // that holds it; if empty, the workspace does
  };

  struct Call {
    Pass pass;
    Handle primitive;
    std::vector<Placed> placed;
    std::vector<Handle> memories;
    std::vector<Argument> arguments;
  };

  static void* at(void* base, std::size_t offset) { return static_cast<std::byte*>(base) + offset; }

  static bool is_parameter(Slot slot) {
    return operand_in(slot) == nullptr && slot != Slot::workspace && slot != Slot::scratchpad;
  }

  bool is_timed(const Call& call) const {
    return call.pass.described.backward == (p_.direction != Direction::fwd);
  }

  // The offset in the workspace of what has this name.
  std::size_t room(const std::string& name, std::size_t bytes) {
    const auto [found, is_new] =
        rooms_.try_emplace(name, (workspace_bytes_ + kAlignment - 1) / kAlignment * kAlignment);
    if (is_new) workspace_bytes_ = found->second + bytes;
    return found->second;
  }

  void place(Call& call, Slot slot) {
    const void* descriptor = api_.argument(call.pass.implementation, slot);
    const std::size_t bytes = descriptor != nullptr ? api_.bytes(descriptor) : 0;
    if (bytes == 0) return;
    const std::int64_t layer = call.pass.layer;
    const auto in_room = [&](const std::string& name) {
      call.placed.push_back({slot, descriptor, room(name, bytes)});
    };
    if (slot == Slot::workspace) return in_room(fmt::format("reserve {}", layer));
    if (operand_in(slot) == nullptr)
      return in_room(fmt::format("{} of {}", static_cast<int>(slot), calls_.size()));

    const bool is_data = value_of(slot) == Slot::src || value_of(slot) == Slot::dst;
    const std::int64_t level = value_of(slot) == Slot::dst ? layer + 1 : layer;
    if (is_data && level > 0 && level < p_.layers)
      return in_room(fmt::format("{} {}", is_gradient(slot) ? "gradient" : "data", level));
    const Operand& operand = operand_named(operands_, operand_in(slot));
    const std::size_t within = is_data ? 0 : layer * bytes;
    if (format_in(p_, slot) == operand.format)
      return call.placed.push_back({slot, descriptor, within, operand.name});
    call.placed.push_back({slot, descriptor, room(operand.name, operand.elements * sizeof(float)) + within});
  }

  void bind(Call& call, const Operands& operands, void* workspace) const {
    const LayerParameters parameters(api_, p_, call.pass.layer, operands);
    call.memories.clear();
    call.arguments.clear();
    for (const Placed& placed : call.placed) {
      void* data = at(placed.operand.empty() ? workspace : operand_named(operands, placed.operand).data,
                      placed.offset);
      if (is_parameter(placed.slot)) parameters.put(placed.slot, placed.descriptor, data);
      call.memories.push_back(api_.memory(placed.descriptor, data));
      call.arguments.push_back({placed.slot, call.memories.back().get()});
    }
  }

  const Api& api_;
  const RnnProblem& p_;
  Operands operands_;  // without memory
  std::vector<Call> calls_;
  std::map<std::string, std::size_t> rooms_;  // an operand's name stands for its copy in fp32
  std::size_t workspace_bytes_ = 0;
};

class RnnSolvers final : public Solvers {
 public:
  RnnSolvers(const Api& api, RnnProblem problem) : api_(api), p_(std::move(problem)) {
    if (p_.lengths_vary()) throw Failure(Status::unsupported, "oneDNN has no sequences of varying length");
    if (p_.dtype == DataType::tf32) throw Failure(Status::unsupported, "CPUs have no tf32 arithmetic");
    for (std::int64_t layer = 0; layer < p_.layers; ++layer) add(layer, nullptr);
    if (p_.direction == Direction::fwd) return;
    for (std::int64_t layer = p_.layers - 1; layer >= 0; --layer)
      add(layer, choices_[layer].implementations.front());
  }

  // The last layer to run speaks for all.
  std::vector<Solver> ranked(const Operands& /*operands*/) override {
    std::vector<Solver> solvers;
    for (const Handle& implementation : choices_.back().implementations) {
      const Solver solver{.id = api_.name(implementation)};
      if (std::ranges::find(solvers, solver) == solvers.end()) solvers.push_back(solver);
    }
    return solvers;
  }

  std::vector<Solver> all(const Operands& operands) override { return ranked(operands); }

  // A layer that lacks the implementation takes oneDNN's choice, as does an untimed pass.
  std::unique_ptr<Plan> plan(const Solver& solver) override {
    std::vector<Pass> passes;
    for (const Choice& choice : choices_) {
      const auto named = std::ranges::find(choice.implementations, solver.id,
                                           [&](const Handle& one) { return api_.name(one); });
      const bool takes = named != choice.implementations.end() &&
                         choice.described.backward == choices_.back().described.backward;
      passes.push_back({choice.layer, choice.described, takes ? *named : choice.implementations.front()});
    }
    return std::make_unique<RnnPlan>(api_, p_, passes);
  }

 private:
  struct Choice {
    std::int64_t layer;
    Recurrent described;
    std::vector<Handle> implementations;
  };

  void add(std::int64_t layer, const Handle& forward) {
    Choice choice{layer, describe_layer(api_, p_, layer, forward != nullptr)};
    choice.implementations = api_.implementations(choice.described, forward);
    if (choice.implementations.empty()) {
      throw Failure(Status::unsupported,
                    fmt::format("oneDNN {} has no {} implementation of this problem on this CPU",
                                api_.version(), name_of(p_.dtype)));
    }
    choices_.push_back(std::move(choice));
  }

  const Api& api_;
  RnnProblem p_;
  std::vector<Choice> choices_;  // in the order in which they run
};

}  // namespace

std::unique_ptr<Solvers> rnn_solvers(const Api& api, std::string_view key) {
  return std::make_unique<RnnSolvers>(api, parse_rnn_key(key));
}

}  // namespace convwatch::agent::onednn
