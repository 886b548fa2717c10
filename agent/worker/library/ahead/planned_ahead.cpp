#include "agent/worker/library/ahead/planned_ahead.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

namespace convwatch::agent {
namespace {

// Fewer are done here sooner than other processes start.
constexpr std::size_t kWorthCompilers = 4;

// Answers as the solvers that it wraps, but has some plans ready.
class PlannedSolvers final : public Solvers {
 public:
  PlannedSolvers(std::unique_ptr<Solvers> solvers, Breadth breadth) : solvers_(std::move(solvers)) {
    for (const Solver& solver : breadth == Breadth::all ? solvers_->all({}) : solvers_->ranked({})) {
      const bool is_put_off = solvers_->compiles(solver);
      if (is_put_off) put_off_.push_back(solver);
      if ((is_put_off || try_to_plan(solver)) && breadth == Breadth::pick) break;
    }
  }

  const std::vector<Solver>& put_off() const { return put_off_; }

  void compile() {
    for (const Solver& solver : put_off_) try_to_plan(solver);
  }

  std::vector<Solver> ranked(const Operands& operands) override { return solvers_->ranked(operands); }
  std::vector<Solver> all(const Operands& operands) override { return solvers_->all(operands); }
  std::string other_name(const Solver& solver) const override { return solvers_->other_name(solver); }
  bool compiles(const Solver& solver) const override { return solvers_->compiles(solver); }

  std::unique_ptr<Plan> restore(const Solver& solver, const std::string& saved) override {
    const auto ready = std::ranges::find(plans_, solver, &Planned::solver);
    return ready != plans_.end() && ready->plan ? std::move(ready->plan) : solvers_->restore(solver, saved);
  }

  void keep_restored(const Solver& solver, const std::string& saved) {
    plans_.push_back({solver, solvers_->restore(solver, saved)});
  }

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
  std::vector<Solver> put_off_;  // those that compile
};

// Calls step(index, thread) for each index below `count`, and ignores its failures.
void share_out(std::size_t count, int threads, const std::function<void(std::size_t, int)>& step) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&](int thread) {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        step(i, thread);
      } catch (const std::exception&) {
        continue;
      }
    }
  };
  std::vector<std::jthread> others;
  for (int thread = 1; thread < threads; ++thread) others.emplace_back(work, thread);
  work(0);
}

}  // namespace

std::vector<Compilation> PlannedAhead::plan(const Lookahead& ahead, const Open& open,
                                            const std::function<void()>& enter) {
  ready_.clear();
  std::vector<std::unique_ptr<PlannedSolvers>> planned(ahead.keys.size());
  std::vector<int> owners(planned.size());
  share_out(planned.size(), ahead.threads, [&](std::size_t i, int thread) {
    enter();
    owners[i] = thread;
    planned[i] = std::make_unique<PlannedSolvers>(open(ahead.keys[i], thread), ahead.breadth);
  });
  std::vector<Compilation> compilations;
  for (std::size_t i = 0; i < planned.size(); ++i) {
    if (!planned[i]) continue;
    for (const Solver& solver : planned[i]->put_off()) compilations.push_back({ahead.keys[i], solver});
  }
  if (!compilations.empty() && (!ahead.has_compilers || compilations.size() < kWorthCompilers)) {
    compilations.clear();
    // The problems that one thread opened share what no two threads may use at once.
    share_out(static_cast<std::size_t>(ahead.threads), ahead.threads, [&](std::size_t owner, int) {
      enter();
      for (std::size_t i = 0; i < planned.size(); ++i) {
        if (planned[i] && std::cmp_equal(owners[i], owner)) planned[i]->compile();
      }
    });
  }
  for (std::size_t i = 0; i < planned.size(); ++i) ready_[ahead.keys[i]] = std::move(planned[i]);
  return compilations;
}

void PlannedAhead::restore(const Compilation& compiled, const std::string& saved) {
  const auto found = ready_.find(compiled.problem);
  if (found != ready_.end() && found->second)
    dynamic_cast<PlannedSolvers&>(*found->second).keep_restored(compiled.solver, saved);
}

std::unique_ptr<Solvers> PlannedAhead::take(std::string_view key) {
  const auto found = ready_.find(key);
  return found == ready_.end() ? nullptr : std::move(found->second);
}

}  // namespace convwatch::agent
