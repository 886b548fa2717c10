#include "agent/runner/compiled_plans.h"

#include <algorithm>
#include <array>
#include <future>
#include <mutex>

#include "agent/runner/supervisor.h"

namespace convwatch::agent {
namespace {

// A driver makes one context at a time. Were all workers to start at once, none would be ready before the
// last.
constexpr std::size_t kStartingAtOnce = 2;

bool is_answer(const Reply& reply) {
  const auto* failed = std::get_if<Failed>(&reply);
  return failed == nullptr || failed->status == Status::unsupported;
}

}  // namespace

void CompiledPlans::compile(std::span<const Compilation> compilations, const Setup& setup,
                            const JobOptions& options, int most_workers,
                            const std::atomic<bool>& interrupted) {
  replies_.clear();
  std::atomic<std::size_t> next = 0;
  std::mutex keeping;
  std::array<std::mutex, kStartingAtOnce> starting;
  Setup light = setup;
  // These workers launch nothing, and a context with fewer queues is made sooner.
  light.variables["CUDA_DEVICE_MAX_CONNECTIONS"] = "1";
  const auto work = [&](std::size_t number) {
    std::unique_lock turn(starting.at(number % kStartingAtOnce));
    if (next >= compilations.size() || interrupted) return;
    try {
      Supervisor worker(light, interrupted);
      turn.unlock();
      for (std::size_t i = next++; i < compilations.size(); i = next++) {
        const auto& [problem, solver] = compilations[i];
        Reply reply = worker.ask({Action::compile, problem, options, solver});
        const std::scoped_lock lock(keeping);
        if (is_answer(reply)) replies_.emplace(Key{problem, solver.id, solver.config}, std::move(reply));
      }
    } catch (const CannotRun&) {
      return;  // the card may have no room for another process
    } catch (const Interrupted&) {
      return;
    }
  };
  const std::size_t workers = std::min(static_cast<std::size_t>(most_workers), compilations.size());
  std::vector<std::future<void>> running;
  running.reserve(workers);
  for (std::size_t i = 0; i < workers; ++i) running.push_back(std::async(std::launch::async, work, i));
  for (std::future<void>& worker : running) worker.get();
}

const Reply* CompiledPlans::find(const std::string& problem, const Solver& solver) const {
  const auto found = replies_.find({problem, solver.id, solver.config});
  return found == replies_.end() ? nullptr : &found->second;
}

}  // namespace convwatch::agent
