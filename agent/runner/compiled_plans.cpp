#include "agent/runner/compiled_plans.h"

#include <algorithm>

#include "agent/runner/supervisor.h"

namespace convwatch::agent {
namespace {

using Clock = std::chrono::steady_clock;

// For the last compilations. Nearly all take less, and a few take twenty times as long.
constexpr std::chrono::seconds kPatience{1};

bool is_answer(const Reply& reply) {
  const auto* failed = std::get_if<Failed>(&reply);
  return failed == nullptr || failed->status == Status::unsupported;
}

// The card may have no room for another process. An interruption is for the measuring worker to report.
template <class Step>
bool succeeds(Step step) try {
  step();
  return true;
} catch (const std::exception&) {
  return false;
} catch (const Interrupted&) {
  return false;
}

}  // namespace

void CompiledPlans::compile(std::vector<Compilation> compilations, const Setup& setup,
                            const JobOptions& options, int most_workers, const HandOver& hand_over) {
  finish();
  Setup light = setup;
  // These workers launch nothing, and a context with fewer queues is made sooner.
  light.variables["CUDA_DEVICE_MAX_CONNECTIONS"] = "1";
  std::unique_lock lock(mutex_);
  phase_ = Phase::compiling;
  replies_.clear();
  fresh_.clear();
  queue_.assign(compilations.rbegin(), compilations.rend());
  for (at_work_ = 0; at_work_ < std::min(static_cast<std::size_t>(most_workers), queue_.size()); ++at_work_) {
    std::mutex& starting = starting_.at(at_work_ % starting_.size());
    threads_.emplace_back([this, light, options, &starting] { work(light, options, starting); });
  }
  const auto await = [&](const auto& is_over, std::optional<Clock::time_point> deadline = {}) {
    const auto is_news = [&] { return is_over() || !fresh_.empty(); };
    while (true) {
      // With glibc 2.28, a wait until time_point::max() overflows, and spins with the lock held.
      if (!deadline) changed_.wait(lock, is_news);
      if ((deadline && !changed_.wait_until(lock, *deadline, is_news)) || is_over()) return;
      const auto [compiled, saved_plan] = std::move(fresh_.back());
      fresh_.pop_back();
      lock.unlock();
      hand_over(compiled, saved_plan);
      lock.lock();
    }
  };
  await([&] { return queue_.empty() || at_work_ == 0; });
  await([&] { return in_hand_.empty(); }, Clock::now() + kPatience);
  // The others are ending, or were still starting.
  await([&] { return at_work_ == in_hand_.size(); });
  phase_ = Phase::measuring;
  stragglers_.contexts = static_cast<int>(in_hand_.size());
}

void CompiledPlans::work(const Setup& setup, const JobOptions& options, std::mutex& starting) {
  std::optional<Supervisor> worker;
  if (const std::scoped_lock turn(starting); has_queue())
    succeeds([&] { worker.emplace(setup, interrupted_); });
  if (worker) compile_on(*worker, options);
  worker.reset();
  const std::scoped_lock lock(mutex_);
  --at_work_;
  changed_.notify_all();
}

bool CompiledPlans::has_queue() const {
  const std::scoped_lock lock(mutex_);
  return !queue_.empty() && !interrupted_;
}

void CompiledPlans::compile_on(Supervisor& worker, const JobOptions& options) {
  std::unique_lock lock(mutex_);
  for (bool answers = true; answers && !queue_.empty();) {
    const Compilation taken = std::move(queue_.back());
    queue_.pop_back();
    const auto held = in_hand_.insert(taken.problem);
    changed_.notify_all();
    lock.unlock();
    Reply reply = Failed{.spent = true};
    answers = succeeds([&] { reply = worker.ask({Action::compile, taken.problem, options, taken.solver}); });
    lock.lock();
    in_hand_.erase(held);
    changed_.notify_all();
    if (is_answer(reply)) replies_.emplace(Key{taken.problem, taken.solver.id, taken.solver.config}, reply);
    if (const auto* plan = std::get_if<Compiled>(&reply)) fresh_.emplace_back(taken, plan->saved_plan);
    if (phase_ != Phase::measuring) continue;
    ++stragglers_.done;
    if (const auto* failed = std::get_if<Failed>(&reply); failed != nullptr && failed->spent)
      --stragglers_.contexts;
    changed_.wait(lock, [&] { return phase_ == Phase::ending; });
  }
}

bool CompiledPlans::is_compiling(const std::string& problem) const {
  const std::scoped_lock lock(mutex_);
  return in_hand_.contains(problem);
}

CompiledPlans::Stragglers CompiledPlans::stragglers() const {
  const std::scoped_lock lock(mutex_);
  return stragglers_;
}

void CompiledPlans::prepare_for(const std::string& problem) {
  if (const std::scoped_lock lock(mutex_); !in_hand_.empty() && !in_hand_.contains(problem)) return;
  finish();
}

void CompiledPlans::finish() {
  std::unique_lock lock(mutex_);
  phase_ = Phase::ending;
  queue_.clear();
  stragglers_ = {};
  changed_.notify_all();
  lock.unlock();
  threads_.clear();
}

std::optional<Reply> CompiledPlans::find(const std::string& problem, const Solver& solver) const {
  const std::scoped_lock lock(mutex_);
  const auto found = replies_.find({problem, solver.id, solver.config});
  return found == replies_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace convwatch::agent
