#include "agent/worker/library/cudnn/conv.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "agent/worker/library/cudnn/conv_engines.h"

namespace convwatch::agent::cudnn {
namespace {

class EnginePlan final : public Plan {
 public:
  EnginePlan(const Api& api, void* handle, const Graph& graph, const EngineConfig& config,
             Arithmetic arithmetic, const std::string& saved)
      : api_(api), handle_(handle), graph_(graph), plan_(api, Kind::execution_plan), arithmetic_(arithmetic) {
    plan_.set_handle(Attribute::plan_handle, handle);
    if (saved.empty()) {
      plan_.set(Attribute::plan_config, config.descriptor);
    } else {
      plan_.set_text(Attribute::plan_json, saved);
    }
    plan_.finalize("this engine for this problem");
    workspace_bytes_ = plan_.get<std::int64_t>(Attribute::plan_workspace_size);
  }

  std::size_t workspace_bytes() const override { return workspace_bytes_; }
  Arithmetic arithmetic() const override { return arithmetic_; }
  std::string save() const override { return plan_.get_text(Attribute::plan_json); }

  void launch(const Operands& operands, void* workspace) override {
    const ConvTensors tensors = conv_tensors(operands);
    const std::array addresses{tensors.x, tensors.w, tensors.y, workspace};
    if (!pack_ || addresses != bound_) {
      pack_ = graph_.bind(tensors, workspace);
      bound_ = addresses;
    }
    api_.check(api_.execute(handle_, plan_.raw(), pack_->raw()), "run the engine");
  }

 private:
  const Api& api_;
  void* handle_;
  const Graph& graph_;
  Descriptor plan_;
  Arithmetic arithmetic_;
  std::size_t workspace_bytes_ = 0;
  std::optional<Descriptor> pack_;
  std::array<void*, 4> bound_{};
};

class Engines final : public Solvers {
 public:
  Engines(const Api& api, void* handle, const ConvProblem& problem)
      : api_(api), handle_(handle), problem_(problem), graph_(api, handle, problem) {
    for (const HeuristicsMode mode : {HeuristicsMode::a, HeuristicsMode::fallback}) {
      for (EngineConfig& config : heuristic_configs(api, graph_, mode)) offer(std::move(config));
    }
    for (const EngineConfig& config : configs_) ranked_.push_back(config.solver);
  }

  // An engine may come several times, with other knobs.
  std::vector<Solver> ranked(const Operands&) override { return ranked_; }

  // Each engine with the knobs that the heuristic likes best, or else with its defaults.
  std::vector<Solver> all(const Operands&) override {
    std::vector<Solver> solvers;
    const auto listed = [&](const std::string& id) {
      return std::ranges::find(solvers, id, &Solver::id) != solvers.end();
    };
    for (const EngineConfig& config : configs_) {
      if (!listed(config.solver.id)) solvers.push_back(config.solver);
    }
    for (std::int64_t index = 0, count = engine_count(graph_); index < count; ++index) {
      if (listed(std::to_string(index))) continue;
      auto config = default_config(api_, graph_, index);
      if (config && offer(std::move(*config))) solvers.push_back(configs_.back().solver);
    }
    return solvers;
  }

  std::unique_ptr<Plan> plan(const Solver& solver) override { return restore(solver, {}); }

  bool compiles(const Solver& solver) const override {
    const auto config = std::ranges::find(configs_, solver, &EngineConfig::solver);
    return config != configs_.end() && config->compiles;
  }

  std::unique_ptr<Plan> restore(const Solver& solver, const std::string& saved) override {
    const auto config = std::ranges::find(configs_, solver, &EngineConfig::solver);
    if (config == configs_.end()) {
      throw Failure(Status::unsupported, "cuDNN does not offer engine " + solver.id + " for this problem");
    }
    return std::make_unique<EnginePlan>(api_, handle_, graph_, *config,
                                        arithmetic_of(problem_, solver.id, config->notes), saved);
  }

 private:
  // Keeps a configuration that is new and computes in the problem's type.
  bool offer(EngineConfig config) {
    if (!computes_in(problem_.dtype, config.notes)) return false;
    if (std::ranges::find(configs_, config.solver, &EngineConfig::solver) != configs_.end()) return false;
    configs_.push_back(std::move(config));
    return true;
  }

  const Api& api_;
  void* handle_;
  ConvProblem problem_;
  Graph graph_;
  std::vector<EngineConfig> configs_;
  std::vector<Solver> ranked_;
};

}  // namespace

std::unique_ptr<Solvers> conv_solvers(const Api& api, void* handle, std::string_view key) {
  return std::make_unique<Engines>(api, handle, parse_conv_key(key));
}

}  // namespace convwatch::agent::cudnn
