#include "agent/worker/library/miopen/conv_search.h"

#include <algorithm>
#include <cmath>

namespace convwatch::agent::miopen {
namespace {

// Above the number of solvers that MIOpen has.
constexpr std::size_t kCapacity = 1024;

// A find-db keeps six digits of a time.
constexpr float kStoredTimePrecision = 2e-5F;

std::vector<Solution> listed_solutions(const Query& query) {
  std::vector<Solution> solutions(kCapacity);
  std::size_t count = 0;
  const auto& function = query.functions().get_solutions;
  const Code code = query.ask(function, solutions.size(), &count, solutions.data());
  if (code == Code::not_implemented) return {};
  query.api.check(code, function.name);
  solutions.resize(std::min(count, kCapacity));
  return solutions;
}

Choices to_choices(const std::vector<Solution>& solutions) {
  Choices choices;
  for (const Solution& solution : solutions) choices.push_back({solution.id, solution.algorithm});
  return choices;
}

// The call that PyTorch makes. Gives nothing if no solver applies.
std::optional<FindResult> classic_find(const Query& query, const ConvTensors& tensors, Workspace workspace) {
  auto descriptors = query.problem.operands();
  auto data = query.problem.operands(tensors);
  if (query.problem.direction == Direction::fwd) {
    // Here, and in no other call, x comes before w.
    std::swap(descriptors.first, descriptors.second);
    std::swap(data.first, data.second);
  }
  FindResult best;
  int returned = 0;
  const auto& find = query.functions().find;
  const Code code = find.address(query.handle, descriptors.first, data.first, descriptors.second, data.second,
                                 query.problem.convolution.get(), descriptors.output, data.output, 1,
                                 &returned, &best, workspace.data, workspace.bytes, /*exhaustive=*/false);
  // "No suitable algorithm" shares its code with faults of the runtime.
  if (code == Code::unknown && listed_solutions(query).empty()) return std::nullopt;
  query.api.check(code, find.name);
  return returned > 0 ? std::optional(best) : std::nullopt;
}

bool is_entry_of(const Solution& entry, const FindResult& result) {
  return entry.algorithm == result.algorithm &&
         std::abs(entry.time - result.time) <= kStoredTimePrecision * std::abs(result.time);
}

ProblemDirection find2_direction(Direction direction) {
  if (direction == Direction::fwd) return ProblemDirection::forward;
  return direction == Direction::dgrad ? ProblemDirection::backward_data : ProblemDirection::backward_weights;
}

// The same search through the newer API, which names the best solver of each algorithm.
Choices find2(const Query& query, const ConvTensors& tensors, Workspace workspace) {
  const Api& api = query.api;
  const Find2Api& find2 = *api.find2;
  const auto problem = api.create(find2.create_problem, find2.destroy_problem,
                                  query.problem.convolution.get(), find2_direction(query.problem.direction));
  const auto options = api.create(find2.create_options, find2.destroy_options);
  const auto add_tensor = [&](TensorId id, TensorDescriptor* descriptor, void* data) {
    api.call(find2.set_tensor, problem.get(), id, descriptor);
    api.call(find2.set_buffer, options.get(), id, data);
  };
  add_tensor(TensorId::x, query.problem.x.get(), tensors.x);
  add_tensor(TensorId::w, query.problem.w.get(), tensors.w);
  add_tensor(TensorId::y, query.problem.y.get(), tensors.y);
  api.call(find2.set_workspace, options.get(), workspace.data, workspace.bytes);

  std::vector<FoundSolution*> found(kCapacity);
  std::size_t count = 0;
  api.call(find2.find, query.handle, problem.get(), options.get(), found.data(), &count, found.size());
  std::vector<Owned<FoundSolution>> solutions;
  solutions.reserve(count);
  for (std::size_t i = 0; i < count; ++i) solutions.emplace_back(found[i], find2.destroy_solution.address);

  Choices choices;
  for (const auto& solution : solutions) {
    Choice& choice = choices.emplace_back();
    api.call(find2.get_solver_id, solution.get(), &choice.id);
    api.call(find2.get_algorithm, choice.id, &choice.algorithm);
  }
  return choices;
}

}  // namespace

void merge(Choices& choices, const Choices& more) {
  for (const Choice& choice : more) {
    if (std::ranges::find(choices, choice.id, &Choice::id) == choices.end()) choices.push_back(choice);
  }
}

Choices listed_solvers(const Query& query) {
  return to_choices(listed_solutions(query));
}

std::size_t listed_workspace_bytes(const Query& query) {
  std::size_t most = 0;
  for (const Solution& solution : listed_solutions(query)) most = std::max(most, solution.workspace_bytes);
  return most;
}

std::size_t find_workspace_bytes(const Query& query) {
  std::size_t bytes = 0;
  query.call(query.functions().get_find_workspace, &bytes);
  return bytes;
}

Choices find_solvers(const Query& query, const ConvTensors& tensors, Workspace workspace) {
  const std::optional<FindResult> best = classic_find(query, tensors, workspace);
  if (!best) return {};

  // Find does not say which solver won. It either took an entry of the record or wrote the record, so the
  // entry with its algorithm and time is the one. Without such an entry the list is only a guess.
  const std::vector<Solution> listed = listed_solutions(query);
  const auto entry =
      std::ranges::find_if(listed, [&](const Solution& one) { return is_entry_of(one, *best); });
  Choices choices;
  if (entry != listed.end()) {
    choices = to_choices({*entry});
  } else if (query.api.find2) {
    choices = find2(query, tensors, workspace);
  } else {
    throw Failure(Status::error,
                  "Find stored no record, and MIOpen before ROCm 5.7 has no other way to name its pick: "
                  "enable the find-db, or use --select immediate");
  }
  merge(choices, to_choices(listed));
  return choices;
}

}  // namespace convwatch::agent::miopen
