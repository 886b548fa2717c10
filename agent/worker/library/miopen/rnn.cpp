#include "agent/worker/library/miopen/rnn.h"

#include "agent/worker/library/miopen/rnn_descriptors.h"
#include "protocol/miopen_names/solver_names.h"

namespace convwatch::agent::miopen {
namespace {

// A part of the plan's workspace.
struct Region {
  std::size_t offset = 0;
  std::size_t bytes = 0;

  std::byte* in(void* workspace) const { return static_cast<std::byte*>(workspace) + offset; }
};

class RnnPlan : public Plan {
 public:
  RnnPlan(Session& session, const RnnApi& rnn, const RnnProblem& problem, RnnAlgorithm algorithm)
      : session_(session),
        rnn_(rnn),
        problem_(problem),
        steps_(static_cast<int>(problem.steps)),
        described_(session.api, rnn, session.handle.get(), problem, algorithm) {
    const auto ask = [&](const auto& function) {
      std::size_t bytes = 0;
      session_.api.call(function, session_.handle.get(), described_.layer.get(), steps_, described_.x.data(),
                        &bytes);
      return bytes;
    };
    w_ = take(described_.parameter_bytes);
    if (problem.direction == Direction::wgrad) dw_ = take(described_.parameter_bytes);
    work_ = take(ask(rnn.get_workspace_bytes));
    reserve_ = take(ask(rnn.get_reserve_bytes));
  }

  std::size_t workspace_bytes() const override { return bytes_; }
  bool adds() const override { return false; }
  bool is_repeatable() const override { return problem_.direction == Direction::fwd; }
  bool is_many_kernels() const override { return true; }

  // Backward data reads the reserve that forward left, and backward weights the workspace too.
  void prepare(const Operands& operands, void* workspace) override {
    tensors_ = rnn_tensors(operands);
    blocks_ = rnn_gate_blocks(problem_, operands);
    offsets_ = described_.offsets_of(blocks_);
    for (std::size_t i = 0; i < blocks_.size(); ++i)
      session_.device.copy(w_.in(workspace) + offsets_[i], blocks_[i].value, blocks_[i].bytes);
    if (problem_.direction != Direction::fwd) forward(workspace);
    if (problem_.direction == Direction::wgrad) backward_data(workspace);
  }

  void launch(const Operands& /*operands*/, void* workspace) override {
    if (problem_.direction == Direction::fwd) forward(workspace);
    if (problem_.direction == Direction::dgrad) backward_data(workspace);
    if (problem_.direction == Direction::wgrad) backward_weights(workspace);
  }

  void export_outputs(const Operands& /*operands*/, void* workspace) override {
    if (problem_.direction != Direction::wgrad) return;
    for (std::size_t i = 0; i < blocks_.size(); ++i)
      session_.device.copy(blocks_[i].gradient, dw_.in(workspace) + offsets_[i], blocks_[i].bytes);
  }

 private:
  // Aligned as an allocation of its own would be.
  Region take(std::size_t bytes) {
    const Region region{(bytes_ + 255) / 256 * 256, bytes};
    bytes_ = region.offset + bytes;
    return region;
  }

  template <class Pass, class... Arguments>
  void run(const Pass& pass, void* workspace, Arguments... arguments) {
    session_.api.call(pass, session_.handle.get(), described_.layer.get(), steps_, arguments...,
                      work_.in(workspace), work_.bytes, reserve_.in(workspace), reserve_.bytes);
  }

  void forward(void* workspace) {
    const RnnTensors& t = tensors_;
    run(rnn_.forward, workspace, described_.x.data(), t.x, described_.state, t.hx, described_.state, t.cx,
        described_.parameters, w_.in(workspace), described_.y.data(), t.y, described_.state, t.hy,
        described_.state, t.cy);
  }

  void backward_data(void* workspace) {
    const RnnTensors& t = tensors_;
    run(rnn_.backward_data, workspace, described_.y.data(), t.y, described_.y.data(), t.dy, described_.state,
        t.dhy, described_.state, t.dcy, described_.parameters, w_.in(workspace), described_.state, t.hx,
        described_.state, t.cx, described_.x.data(), t.dx, described_.state, t.dhx, described_.state, t.dcx);
  }

  void backward_weights(void* workspace) {
    const RnnTensors& t = tensors_;
    run(rnn_.backward_weights, workspace, described_.x.data(), t.x, described_.state, t.hx,
        described_.y.data(), t.y, described_.parameters, dw_.in(workspace));
  }

  Session& session_;
  const RnnApi& rnn_;
  RnnProblem problem_;
  int steps_;
  RnnDescriptors described_;
  std::size_t bytes_ = 0;
  Region w_, dw_, work_, reserve_;
  RnnTensors tensors_;
  std::vector<RnnGateBlock> blocks_;
  std::vector<std::size_t> offsets_;  // of the blocks
};

Solver solver_of(RnnAlgorithm algorithm) {
  return rnn_algorithm(std::to_string(static_cast<int>(algorithm)));
}

class RnnSolvers : public Solvers {
 public:
  RnnSolvers(Session& session, const SharedLibrary& library, RnnProblem problem)
      : session_(session), rnn_(library), problem_(std::move(problem)) {
    // Refuses a type before its operands are allocated.
    const RnnDescriptors probe(session.api, rnn_, session.handle.get(), problem_, RnnAlgorithm::usual);
  }

  // There is no search and no fallback: an application gets the algorithm that it names.
  std::vector<Solver> ranked(const Operands& /*operands*/) override {
    return {solver_of(RnnAlgorithm::usual)};
  }

  std::vector<Solver> all(const Operands& /*operands*/) override {
    std::vector<Solver> solvers;
    std::ranges::transform(algorithms(), std::back_inserter(solvers), solver_of);
    return solvers;
  }

  std::unique_ptr<Plan> plan(const Solver& solver) override {
    for (const RnnAlgorithm algorithm : algorithms()) {
      if (solver_of(algorithm).id == solver.id)
        return std::make_unique<RnnPlan>(session_, rnn_, problem_, algorithm);
    }
    throw Failure(Status::unsupported, "MIOpen does not offer algorithm " + solver.id + " for this problem");
  }

 private:
  // MIOpen takes any number, and runs the fundamental algorithm in place of one that it lacks or that does
  // not apply. So here the version has to tell.
  std::vector<RnnAlgorithm> algorithms() const {
    std::vector all{RnnAlgorithm::usual, RnnAlgorithm::fundamental};
    if (problem_.cell == RnnCell::lstm && !problem_.bidirectional &&
        session_.version >= std::array<std::size_t, 3>{3, 4, 0})
      all.push_back(RnnAlgorithm::rounded_dynamic);
    return all;
  }

  Session& session_;
  RnnApi rnn_;
  RnnProblem problem_;
};

}  // namespace

std::unique_ptr<Solvers> rnn_solvers(Session& session, const SharedLibrary& library, std::string_view key) {
  return std::make_unique<RnnSolvers>(session, library, parse_rnn_key(key));
}

}  // namespace convwatch::agent::miopen
