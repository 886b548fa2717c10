#include "agent/worker/bench.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <stdexcept>
#include <utility>

#include "agent/worker/measure/kernel_list.h"
#include "agent/worker/measure/sampler.h"

namespace convwatch::agent {
namespace {

// NaN in every floating-point type.
constexpr std::uint8_t kPoisonByte = 0xff;

// Of the budget for verifying.
constexpr double kLastLaunchShare = 0.1;

// Of a first launch that stands for a sample.
constexpr double kHostShare = 0.03;

Draw draw_of(const JobOptions& options) {
  return {options.inputs, options.seed};
}

// A saved plan only saves time, so a library that does not take it back is not to blame.
std::unique_ptr<Plan> restore_or_plan(Solvers& solvers, const Solver& solver, const std::string& saved) {
  if (saved.empty()) return solvers.plan(solver);
  try {
    return solvers.restore(solver, saved);
  } catch (const Failure&) {
    return solvers.plan(solver);
  }
}

}  // namespace

Bench::Bench(Platform& platform, Library& library, std::function<void(Stage)> on_stage)
    : platform_(platform),
      device_(*platform.device),
      library_(library),
      on_stage_(std::move(on_stage)),
      calm_(device_),
      operand_memory_(device_),
      workspace_memory_(device_) {}

void Bench::load(const Request& request) {
  if (request.options.all_solvers) library_.skip_no_solver();
  if (!loaded_ || loaded_->key != request.problem) {
    loaded_.reset();
    on_stage_(Stage::listing);
    allocate(request.problem);
  }
  if (loaded_->filled_with != draw_of(request.options)) {
    on_stage_(Stage::preparing);
    fill_inputs(request.options);
    loaded_->filled_with = draw_of(request.options);
  }
}

void Bench::allocate(const std::string& key) {
  const auto operation = platform_.operations.find(operation_of(key));
  if (operation == platform_.operations.end()) {
    throw Failure(Status::unsupported, "this worker has no reference for " + excerpt(operation_of(key)));
  }
  Loaded loaded{.key = key, .problem = operation->second(key), .solvers = library_.solvers(key)};
  loaded.operands = loaded.problem->operands();
  std::vector<std::size_t> sizes(loaded.operands.size());
  std::ranges::transform(loaded.operands, sizes.begin(), &Operand::bytes);

  // What earlier problems left must not crowd out this one's operands or workspace.
  const std::size_t needed = GuardedMemory::bytes_for(sizes);
  const std::size_t held = operand_memory_.held_bytes();
  if (needed > held || held > 2 * needed) {
    const std::size_t available = device_.free_bytes();
    if (needed > held + available) workspace_memory_.release();
    if (held > available) operand_memory_.release();
  }

  const std::vector<void*> regions = operand_memory_.lay_out(sizes, "tensors");
  for (std::size_t i = 0; i < regions.size(); ++i) loaded.operands[i].data = regions[i];
  loaded_ = std::move(loaded);
}

void Bench::fill_inputs(const JobOptions& options) {
  loaded_->witnesses.clear();
  for (const Operand& operand : loaded_->operands) {
    if (operand.role != Role::input) continue;
    const Fill fill = loaded_->problem->fill(operand, draw_of(options));
    device_.fill_random(operand.data, operand.elements, fill);
    loaded_->witnesses.emplace_back(operand, fill);
  }
}

bool Bench::inputs_intact() {
  return std::ranges::all_of(loaded_->witnesses,
                             [&](const InputWitness& witness) { return witness.intact(device_); });
}

std::vector<Solver> Bench::ask_library(Action action) {
  on_stage_(Stage::listing);
  Solvers& solvers = *loaded_->solvers;
  auto found =
      action == Action::list_all ? solvers.all(loaded_->operands) : solvers.ranked(loaded_->operands);
  loaded_->listed.insert(loaded_->listed.end(), found.begin(), found.end());
  return found;
}

Listed Bench::list(const Request& request) {
  load(request);
  Listed listed;
  for (const Solver& solver : ask_library(request.action)) {
    listed.offers.push_back({solver, loaded_->solvers->other_name(solver)});
  }
  return listed;
}

Uncompiled Bench::plan_ahead(const Request& request) {
  on_stage_(Stage::planning);
  const Breadth breadth = request.action == Action::plan_all ? Breadth::all : Breadth::pick;
  return {library_.plan_ahead({request.upcoming, breadth, request.threads, request.has_compilers})};
}

Compiled Bench::compile(const Request& request) {
  on_stage_(Stage::planning);
  const std::unique_ptr<Solvers> solvers = library_.solvers(request.problem);
  const auto lists = [&](const std::vector<Solver>& listed) {
    return std::ranges::count(listed, request.solver) > 0;
  };
  if (!lists(solvers->ranked({})) && !lists(solvers->all({})))
    throw Failure(Status::error, "this worker is not offered the solver");
  const std::unique_ptr<Plan> plan = solvers->plan(request.solver);
  // Only a refusal to plan says that the solver does not apply.
  try {
    return {plan->save()};
  } catch (const Failure& failure) {
    throw Failure(Status::error, failure.what());
  }
}

Listed Bench::restore_ahead(const Request& request) {
  on_stage_(Stage::planning);
  library_.restore_ahead({request.problem, request.solver}, request.saved_plan);
  return {};
}

Captured Bench::capture() try {
  on_stage_(Stage::capturing);
  if (!loaded_ || !loaded_->ready) return {};
  const Attempt& attempt = loaded_->ready->second;
  return {kernel_list(device_.capture([&] { attempt.plan->launch(loaded_->operands, attempt.workspace); }))};
} catch (const Failure& failure) {
  throw std::runtime_error(failure.what());
}

// A library plans only what it has listed, and this worker may have replaced the one that it listed it to.
Solver Bench::find_listed(const Solver& solver) {
  const std::vector<Solver>& listed = loaded_->listed;
  for (const Action action : {Action::list_ranked, Action::list_all}) {
    if (std::ranges::find(listed, solver) != listed.end()) return solver;
    ask_library(action);
  }
  auto found = std::ranges::find(listed, solver);
  if (found == listed.end()) found = std::ranges::find(listed, solver.id, &Solver::id);
  if (found == listed.end()) throw Failure(Status::unsupported, "the library no longer offers this solver");
  return *found;
}

Bench::Attempt Bench::plan(const Solver& solver, const std::string& saved) {
  on_stage_(Stage::planning);
  loaded_->turns.reset();
  loaded_->ready.reset();
  Attempt attempt{restore_or_plan(*loaded_->solvers, solver, saved)};
  attempt.workspace = workspace_memory_.lay_out(std::array{attempt.plan->workspace_bytes()}, "workspace")[0];
  operand_memory_.write_guards();
  workspace_memory_.write_guards();
  return attempt;
}

Bench::Launched Bench::first_launch(const Attempt& attempt, const JobOptions& options,
                                    std::uint8_t workspace_byte) {
  on_stage_(Stage::running);
  const Operands& operands = loaded_->operands;
  for (const Operand& operand : operands) {
    if (operand.role == Role::added_to) {
      device_.fill_random(operand.data, operand.elements, loaded_->problem->fill(operand, draw_of(options)));
    } else if (operand.role != Role::input) {
      device_.fill_bytes(operand.data, operand.bytes(),
                         operand.role == Role::output ? prefill_byte(operand.format) : workspace_byte);
    }
  }
  if (const std::size_t bytes = attempt.plan->workspace_bytes(); bytes > 0) {
    device_.fill_bytes(attempt.workspace, bytes, workspace_byte);
  }
  attempt.plan->prepare(operands, attempt.workspace);
  std::chrono::duration<double, std::milli> host{};
  const auto launch = [&] {
    const auto start = std::chrono::steady_clock::now();
    attempt.plan->launch(operands, attempt.workspace);
    host = std::chrono::steady_clock::now() - start;
  };
  const double ms = device_.time(launch, 1, 0).at(0);
  attempt.plan->export_outputs(operands, attempt.workspace);
  return {std::max(ms, kShortestMs), host.count()};
}

std::vector<OutputCheck> Bench::check(const Attempt& attempt, const JobOptions& options) {
  on_stage_(Stage::checking);
  return loaded_->problem->check(loaded_->operands, {draw_of(options), attempt.plan->arithmetic(),
                                                     options.verify_budget, attempt.plan->adds()});
}

LaunchTimer Bench::timer(const Attempt& attempt) {
  return {device_, [this, &attempt] { attempt.plan->launch(loaded_->operands, attempt.workspace); },
          attempt.plan->is_many_kernels()};
}

std::vector<double> Bench::sample(const Attempt& attempt, const JobOptions& options) {
  on_stage_(Stage::running);
  return sample_times(timer(attempt), options.sample_budget, options.hopeless_ms);
}

std::optional<std::vector<std::size_t>> Bench::digest_outputs() {
  std::vector<std::size_t> digests;
  for (const Operand& operand : loaded_->operands) {
    if (!operand.is_checked()) continue;
    const std::optional<std::size_t> digest = device_.digest(operand.data, operand.bytes());
    if (!digest) return std::nullopt;
    digests.push_back(*digest);
  }
  return digests;
}

void Bench::check_last_launch(const Attempt& attempt, JobOptions options, Inspection& inspection) {
  options.verify_budget *= kLastLaunchShare;
  for (OutputCheck& last : check(attempt, options)) {
    // What repeated launches add to holds the sum of them all by now.
    const bool piled_up =
        attempt.plan->is_repeatable() && operand_named(loaded_->operands, last.name).role == Role::added_to;
    if (is_clean(last.tally) || piled_up) continue;
    const auto first = std::ranges::find(inspection.outputs, last.name, &OutputCheck::name);
    if (first == inspection.outputs.end()) continue;
    *first = std::move(last);
    inspection.passed_first = true;
  }
}

void Bench::launch_again(const Attempt& attempt, const JobOptions& options, Inspection& inspection) {
  const auto check_with = [&](std::uint8_t workspace_byte) {
    first_launch(attempt, options, workspace_byte);
    return check(attempt, options);
  };
  if (attempt.plan->workspace_bytes() > 0 ||
      std::ranges::count(loaded_->operands, Role::scratch, &Operand::role) > 0) {
    inspection.with_zeroed_workspace = check_with(0);
    if (!is_clean(*inspection.with_zeroed_workspace)) return;
  }
  inspection.passed_later = is_clean(check_with(kPoisonByte));
}

std::int64_t Bench::overwritten_guard_bytes() {
  return operand_memory_.overwritten_guard_bytes() + workspace_memory_.overwritten_guard_bytes();
}

Measured Bench::time(const Attempt& attempt, Result result, const JobOptions& options) {
  result.time_ms = {first_launch(attempt, options, kPoisonByte).ms};
  if (options.sample_budget.count() > 0) result.time_ms = sample(attempt, options);
  return {std::move(result), overwritten_guard_bytes() > 0};
}

Measured Bench::verify_and_time(const Attempt& attempt, Result result, const JobOptions& options) {
  Inspection inspection;
  // A library's search runs solvers too, and one of those may have written where it should not.
  if (!inputs_intact()) {
    fill_inputs(options);
    inspection.had_inputs = inputs_intact();
  }
  const Launched first = first_launch(attempt, options, kPoisonByte);
  inspection.overwrote_input = !inputs_intact();
  if (inspection.overwrote_input) fill_inputs(options);
  inspection.outputs = check(attempt, options);

  // Most of a search goes to the slowest solvers, and a second launch would tell no more of them.
  const bool first_is_enough = first.ms > options.hopeless_ms && first.host_ms < kHostShare * first.ms;
  if (options.sample_budget.count() > 0 && !first_is_enough) {
    const auto verified = digest_outputs();
    const auto take = [&] { return sample(attempt, options); };
    // A candidate's conditions are not reported, and a whole search is too long to do twice.
    Timing timing = std::isinf(options.hopeless_ms) ? calm_.timing(take) : Timing{take()};
    result.time_ms = std::move(timing.time_ms);
    result.conditions = std::move(timing.conditions);
    if (attempt.plan->is_repeatable()) {
      attempt.plan->export_outputs(loaded_->operands, attempt.workspace);
    } else {
      first_launch(attempt, options, kPoisonByte);
    }
    if (is_clean(inspection.outputs) && !inspection.overwrote_input &&
        (!verified || verified != digest_outputs()))
      check_last_launch(attempt, options, inspection);
  } else {
    result.time_ms = {first.ms};
    result.conditions = calm_.conditions();
  }
  inspection.guard_bytes = overwritten_guard_bytes();
  if (!is_clean(inspection.outputs) && !inspection.overwrote_input && !inspection.passed_first)
    launch_again(attempt, options, inspection);
  judge(loaded_->operands, inspection, result);
  // A solver that overran a guard zone may have gone further.
  return {std::move(result), inspection.guard_bytes > 0};
}

Measured Bench::measure(const Request& request) {
  calm_.set_own_contexts(request.own_contexts);
  load(request);
  Result result;
  result.problem = request.problem;
  result.solver = find_listed(request.solver);
  Attempt attempt = plan(result.solver, result.solver == request.solver ? request.saved_plan : "");
  if (device_.stream() != nullptr)
    add_workspace(result, static_cast<std::int64_t>(attempt.plan->workspace_bytes()));

  // Only a solver that passes is trusted to have left the inputs alone.
  const auto filled_with = std::exchange(loaded_->filled_with, std::nullopt);
  if (request.action == Action::time) return time(attempt, std::move(result), request.options);
  Measured measured = verify_and_time(attempt, std::move(result), request.options);
  if (measured.result.status == Status::ok) loaded_->filled_with = filled_with;
  loaded_->ready.emplace(request.solver, std::move(attempt));
  return measured;
}

Measured Bench::take_turn(const Request& request) {
  load(request);
  Result result;
  result.problem = request.problem;
  result.solver = request.solver;
  if (!loaded_->ready || loaded_->ready->first != request.solver) {
    Attempt attempt = plan(find_listed(request.solver));
    result.time_ms = {first_launch(attempt, request.options, kPoisonByte).ms};
    loaded_->ready.emplace(request.solver, std::move(attempt));
  }
  if (request.samples == 0 && !result.time_ms.empty()) return {std::move(result)};
  on_stage_(Stage::running);
  if (!loaded_->turns) loaded_->turns = timer(loaded_->ready->second);
  result.time_ms = loaded_->turns->take(std::max(request.samples, 1), request.expected_ms);
  return {std::move(result)};
}

Listed Bench::release() {
  loaded_.reset();
  operand_memory_.release();
  workspace_memory_.release();
  return {};
}

}  // namespace convwatch::agent
