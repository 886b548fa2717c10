#include "agent/worker/library/ahead/planned_ahead.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace convwatch::agent {
namespace {

// Answers as the solvers that it wraps, but has some plans ready.
class PlannedSolvers final : public Solvers {
 public:
  PlannedSolvers(std::unique_ptr<Solvers> solvers, Breadth breadth) : solvers_(std::move(solvers)) {
    for (const Solver& solver : breadth == Breadth::all ? solvers_->all({}) : solvers_->ranked({})) {
      if (try_to_plan(solver) && breadth == Breadth::pick) break;
    }
  }

  std::vector<Solver> ranked(const Operands& operands) override { return solvers_->ranked(operands); }
  std::vector<Solver> all(const Operands& operands) override { return solvers_->all(operands); }
  std::string other_name(const Solver& solver) const override { return solvers_->other_name(solver); }

  std::unique_ptr<Plan> plan(const Solver& solver) override {
    const auto ready = std::ranges::find(plans_, solver, &Planned::solver);
    if (ready == plans_.end()) return solvers_->plan(solver);
    if (!ready->refusal.empty()) throw Failure(Status::unsupported, ready->refusal);
    return ready->plan ? std::move(ready->plan) : solvers_->plan(solver);
  }

 private:
  struct Planned {
    Solver solver;
    std::unique_ptr<Plan> plan;
    std::string refusal;  // which may take a compilation to find out
  };

  bool try_to_plan(const Solver& solver) {
    try {
      plans_.push_back({solver, solvers_->plan(solver)});
      return true;
    } catch (const Failure& failure) {
      if (failure.status() == Status::unsupported) plans_.push_back({solver, nullptr, failure.what()});
      return false;
    }
  }

  std::unique_ptr<Solvers> solvers_;
  std::vector<Planned> plans_;
};

}  // namespace

void PlannedAhead::plan(std::span<const std::string> keys, Breadth breadth, int threads, const Open& open) {
  ready_.clear();
  std::vector<std::unique_ptr<Solvers>> planned(keys.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&](int thread) {
    for (std::size_t i = next++; i < keys.size(); i = next++) {
      try {
        planned[i] = std::make_unique<PlannedSolvers>(open(keys[i], thread), breadth);
      } catch (const std::exception&) {
        continue;
      }
    }
  };
  {
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads; ++thread) others.emplace_back(work, thread);
    work(0);
  }
  for (std::size_t i = 0; i < keys.size(); ++i) ready_[keys[i]] = std::move(planned[i]);
}

std::unique_ptr<Solvers> PlannedAhead::take(std::string_view key) {
  const auto found = ready_.find(key);
  return found == ready_.end() ? nullptr : std::move(found->second);
}

}  // namespace convwatch::agent
