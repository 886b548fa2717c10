#include "agent/worker/library/miopen/conv.h"

#include <algorithm>

#include "agent/worker/library/miopen/conv_search.h"
#include "protocol/miopen_names/solver_names.h"

namespace convwatch::agent::miopen {
namespace {

// A solver runs by its id, through immediate mode, however it was picked: the id reported is the id timed.
class ImmediatePlan : public Plan {
 public:
  ImmediatePlan(const Query& query, Choice choice) : query_(query), choice_(choice) {
    query_.call(query_.functions().get_solution_workspace, choice_.id, &workspace_bytes_);
    query_.call(query_.functions().compile_solution, choice_.id);
  }

  std::size_t workspace_bytes() const override { return workspace_bytes_; }

  void launch(const Operands& operands, void* workspace) override {
    const auto descriptors = query_.problem.operands();
    const auto data = query_.problem.operands(conv_tensors(operands));
    query_.api.call(query_.functions().immediate, query_.handle, descriptors.first, data.first,
                    descriptors.second, data.second, query_.problem.convolution.get(), descriptors.output,
                    data.output, workspace_bytes_ > 0 ? workspace : nullptr, workspace_bytes_, choice_.id);
  }

  Arithmetic arithmetic() const override {
    const bool transforms = choice_.algorithm == Algorithm::winograd || choice_.algorithm == Algorithm::fft;
    return transforms ? Arithmetic::transformed : Arithmetic::direct;
  }

 private:
  Query query_;
  Choice choice_;
  std::size_t workspace_bytes_ = 0;
};

class MiopenSolvers : public Solvers {
 public:
  MiopenSolvers(Session& session, const ConvProblem& problem)
      : session_(session), problem_(problem), descriptors_(session.api, problem) {}

  std::vector<Solver> ranked(const Operands& operands) override {
    return offer(ranking(conv_tensors(operands)));
  }

  std::vector<Solver> all(const Operands& operands) override {
    const ConvTensors tensors = conv_tensors(operands);
    const Choices& usual = ranking(tensors);
    if (session_.selection == Selection::find) return offer(usual);
    Choices choices = full_search(tensors);
    merge(choices, usual);
    return offer(choices);
  }

  // MIOpen runs any id that it is given, also on a problem that the solver does not support.
  std::unique_ptr<Plan> plan(const Solver& solver) override {
    const auto choice = std::ranges::find(offered_, parse_solver_id(solver.id).value_or(0), &Choice::id);
    if (choice == offered_.end()) {
      throw Failure(Status::unsupported, "MIOpen does not offer solver " + solver.id + " for this problem");
    }
    return std::make_unique<ImmediatePlan>(query(), *choice);
  }

  std::string other_name(const Solver& solver) const override {
    const KnownSolver* known = find_solver(solver.name);
    return std::string(known != nullptr ? known->later_name : "");
  }

 private:
  Query query() const { return {session_.api, session_.handle_for(problem_.dtype), descriptors_}; }

  std::vector<Solver> offer(const Choices& choices) {
    merge(offered_, choices);
    std::vector<Solver> solvers;
    solvers.reserve(choices.size());
    for (const Choice& choice : choices) solvers.push_back(solver_with_id(choice.id));
    return solvers;
  }

  const Choices& ranking(const ConvTensors& tensors) {
    const std::string key = to_key(problem_);
    if (!session_.rankings.contains(key)) session_.rankings.emplace(key, rank(tensors));
    const Choices& choices = session_.rankings.at(key);
    // An application fails here, and a solver from a wider search would hide that.
    if (choices.empty()) {
      throw Failure(Status::unsupported, "MIOpen has no solver for this problem with --select " +
                                             std::string(name_of(session_.selection)));
    }
    return choices;
  }

  Choices rank(const ConvTensors& tensors) {
    if (session_.selection == Selection::immediate) return listed_solvers(query());
    if (session_.selection == Selection::find) return full_search(tensors);
    // With less workspace than it asks for, Find would quietly pick a slower solver: better to run out of
    // memory.
    return find_with(query(), tensors, find_workspace_bytes(query()));
  }

  // Normal mode tries every solver. It gets a new handle, because one that holds the kernels of an earlier,
  // narrower search would answer with that search's record.
  Choices full_search(const ConvTensors& tensors) {
    const Api& api = session_.api;
    const auto handle = session_.new_handle();
    const Descriptors descriptors(api, problem_);
    api.call(api.set_find_mode, descriptors.convolution.get(), FindMode::normal);
    const Query normal{api, handle.get(), descriptors};
    // One solver's appetite must not hide the others. MIOpen needs some memory for itself.
    const std::size_t available = session_.device.free_bytes() / 10 * 9;
    // For a dilated layer Find's own figure leaves out GEMM, and a search that skips a solver keeps no
    // record.
    const std::size_t wanted = std::max(find_workspace_bytes(normal), listed_workspace_bytes(normal));
    return find_with(normal, tensors, std::min(wanted, available));
  }

  Choices find_with(const Query& query, const ConvTensors& tensors, std::size_t workspace_bytes) {
    const Buffer workspace = workspace_bytes > 0 ? session_.device.allocate(workspace_bytes) : Buffer();
    Choices choices = find_solvers(query, tensors, {workspace.get(), workspace_bytes});
    session_.settle();
    return choices;
  }

  Session& session_;
  ConvProblem problem_;
  Descriptors descriptors_;
  Choices offered_;
};

}  // namespace

std::unique_ptr<Solvers> conv_solvers(Session& session, std::string_view key) {
  const ConvProblem problem = parse_conv_key(key);
  session.require_type(problem.dtype);
  return std::make_unique<MiopenSolvers>(session, problem);
}

}  // namespace convwatch::agent::miopen
