#include "agent/worker/bench.h"

#include <algorithm>
#include <array>
#include <utility>

#include "agent/worker/measure/sampler.h"
#include "agent/worker/verify/sampling.h"

namespace convwatch::agent {
namespace {

// NaN in every floating-point type.
constexpr std::uint8_t kPoisonByte = 0xff;

void* output_of(const Tensors& tensors, Pass pass) {
  return pass == Pass::fwd ? tensors.y : pass == Pass::dgrad ? tensors.x : tensors.w;
}

std::size_t bytes_of(std::int64_t elements, Format format) {
  return static_cast<std::size_t>(elements) * static_cast<std::size_t>(format_bytes(format));
}

}  // namespace

Bench::Bench(Device& device, Library& library, std::function<void(Stage)> on_stage)
    : device_(device),
      library_(library),
      on_stage_(std::move(on_stage)),
      tensor_memory_(device),
      workspace_memory_(device) {}

void Bench::load(const Request& request) {
  if (!loaded_ || to_key(loaded_->problem) != request.problem) {
    loaded_.reset();
    on_stage_(Stage::listing);
    allocate(parse_conv_key(request.problem));
  }
  if (loaded_->filled_with != std::pair(request.options.seed, request.options.inputs)) {
    on_stage_(Stage::preparing);
    fill_inputs(request.options);
    loaded_->filled_with = {request.options.seed, request.options.inputs};
  }
}

void Bench::allocate(const ConvProblem& problem) {
  Loaded loaded{.problem = problem, .geometry = geometry_of(problem), .solvers = library_.solvers(problem)};
  const Geometry& g = loaded.geometry;
  const std::array sizes{bytes_of(g.x.elements(), g.format), bytes_of(g.w.elements(), g.format),
                         bytes_of(g.y.elements(), g.format)};

  // What earlier problems left must not crowd out this one's tensors or workspace.
  const std::size_t needed = GuardedMemory::bytes_for(sizes);
  const std::size_t held = tensor_memory_.held_bytes();
  if (needed > held || held > 2 * needed) {
    const std::size_t available = device_.free_bytes();
    if (needed > held + available) workspace_memory_.release();
    if (held > available) tensor_memory_.release();
  }

  const std::vector<void*> regions = tensor_memory_.lay_out(sizes, "tensors");
  loaded.tensors = loaded.untransposed = {regions[0], regions[1], regions[2]};
  if (problem.transposed) std::swap(loaded.tensors.x, loaded.tensors.y);
  loaded_ = std::move(loaded);
}

void Bench::fill_inputs(const JobOptions& options) {
  const Geometry& g = loaded_->geometry;
  const Tensors& tensors = loaded_->untransposed;
  const InputPlan& inputs = loaded_->inputs = plan_inputs(g, options.inputs, options.seed);
  if (g.pass != Pass::dgrad) device_.fill_random(tensors.x, g.x.elements(), inputs.x);
  if (g.pass != Pass::wgrad) device_.fill_random(tensors.w, g.w.elements(), inputs.w);
  if (g.pass != Pass::fwd) device_.fill_random(tensors.y, g.y.elements(), inputs.y);
}

std::vector<Solver> Bench::ask_library(Action action) {
  on_stage_(Stage::listing);
  Solvers& solvers = *loaded_->solvers;
  auto found = action == Action::list_all ? solvers.all(loaded_->tensors) : solvers.ranked(loaded_->tensors);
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

Bench::Attempt Bench::plan(const Solver& solver) {
  on_stage_(Stage::planning);
  Attempt attempt{loaded_->solvers->plan(solver)};
  attempt.workspace = workspace_memory_.lay_out(std::array{attempt.plan->workspace_bytes()}, "workspace")[0];
  tensor_memory_.write_guards();
  workspace_memory_.write_guards();
  return attempt;
}

double Bench::first_launch(const Attempt& attempt, std::uint8_t workspace_byte) {
  on_stage_(Stage::running);
  const Geometry& g = loaded_->geometry;
  const Tensors& tensors = loaded_->tensors;
  device_.fill_bytes(output_of(loaded_->untransposed, g.pass), bytes_of(g.output().elements(), g.format),
                     prefill_byte(g.format));
  if (const std::size_t bytes = attempt.plan->workspace_bytes(); bytes > 0) {
    device_.fill_bytes(attempt.workspace, bytes, workspace_byte);
  }
  attempt.plan->import_inputs(tensors, attempt.workspace);
  const double ms = device_.time([&] { attempt.plan->launch(tensors, attempt.workspace); }, 1, 0).at(0);
  attempt.plan->export_output(tensors, attempt.workspace);
  return std::max(ms, kShortestMs);
}

Evidence Bench::check(const Attempt& attempt, const JobOptions& options) {
  on_stage_(Stage::checking);
  const Geometry& g = loaded_->geometry;
  const ConvProblem problem = untransposed(loaded_->problem);
  const Arithmetic arithmetic = attempt.plan->transforms() ? Arithmetic::transformed : Arithmetic::direct;
  CheckRequest request{.tolerance = tolerance_for(g, loaded_->inputs, arithmetic)};
  const double budget = options.verify_budget.count();
  if (const double full = device_.full_check_seconds(problem); full > budget) {
    request.samples = choose_samples(g, affordable_samples(g, full, budget), options.seed);
    request.method = CheckMethod::sampled;
  }
  return {request.method, device_.check(problem, loaded_->untransposed, request)};
}

std::vector<double> Bench::sample(const Attempt& attempt, const JobOptions& options, double first_ms) {
  if (options.sample_budget.count() <= 0) return {first_ms};
  on_stage_(Stage::running);
  return sample_times(
      device_, [&] { attempt.plan->launch(loaded_->tensors, attempt.workspace); }, options.sample_budget);
}

std::vector<InputWitness> Bench::witness_inputs() {
  const Geometry& g = loaded_->geometry;
  const Tensors& tensors = loaded_->untransposed;
  std::vector<InputWitness> witnesses;
  const auto witness = [&](const void* data, const Shape& shape) {
    if (&shape == &g.output()) return;
    witnesses.emplace_back(
        device_, std::span(static_cast<const std::byte*>(data), bytes_of(shape.elements(), g.format)));
  };
  witness(tensors.x, g.x);
  witness(tensors.w, g.w);
  witness(tensors.y, g.y);
  return witnesses;
}

void Bench::launch_again(const Attempt& attempt, const JobOptions& options, Evidence& evidence) {
  const auto tally_with = [&](std::uint8_t workspace_byte) {
    first_launch(attempt, workspace_byte);
    return check(attempt, options).tally;
  };
  if (attempt.plan->workspace_bytes() > 0) {
    evidence.with_zeroed_workspace = tally_with(0);
    if (!is_clean(*evidence.with_zeroed_workspace)) return;
  }
  evidence.passed_later = is_clean(tally_with(kPoisonByte));
}

std::int64_t Bench::overwritten_guard_bytes() {
  return tensor_memory_.overwritten_guard_bytes() + workspace_memory_.overwritten_guard_bytes();
}

Measured Bench::time(const Attempt& attempt, Result result, const JobOptions& options) {
  result.time_ms = sample(attempt, options, first_launch(attempt, kPoisonByte));
  return {std::move(result), overwritten_guard_bytes() > 0};
}

Measured Bench::verify_and_time(const Attempt& attempt, Result result, const JobOptions& options) {
  const std::vector<InputWitness> witnesses = witness_inputs();
  const double first_ms = first_launch(attempt, kPoisonByte);
  const bool overwrote_input = !std::ranges::all_of(witnesses, &InputWitness::intact);
  if (overwrote_input) fill_inputs(options);
  Evidence evidence = check(attempt, options);
  evidence.overwrote_input = overwrote_input;

  result.time_ms = sample(attempt, options, first_ms);
  result.conditions = device_.conditions();
  evidence.guard_bytes = overwritten_guard_bytes();
  if (!evidence.elements_pass() && !overwrote_input) launch_again(attempt, options, evidence);
  judge(loaded_->geometry, evidence, result);
  // A solver that overran a guard zone may have gone further.
  return {std::move(result), evidence.guard_bytes > 0};
}

Measured Bench::measure(const Request& request) {
  load(request);
  Result result;
  result.problem = request.problem;
  result.solver = find_listed(request.solver);
  const Attempt attempt = plan(result.solver);

  // Only a solver that passes is trusted to have left the inputs alone.
  const auto filled_with = std::exchange(loaded_->filled_with, std::nullopt);
  if (request.action == Action::time) return time(attempt, std::move(result), request.options);
  Measured measured = verify_and_time(attempt, std::move(result), request.options);
  if (measured.result.status == Status::ok) loaded_->filled_with = filled_with;
  return measured;
}

}  // namespace convwatch::agent
