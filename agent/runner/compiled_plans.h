#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <tuple>

#include "agent/wire/messages.h"

namespace convwatch::agent {

class Supervisor;

// Plans that other workers compiled for the one that measures. They are processes, since a library's compiler
// may let only one thread of a process work at a time. One thread at a time calls it.
class CompiledPlans {
 public:
  // Of the workers that compile() left at work. While they compile they leave the card alone.
  struct Stragglers {
    int contexts = 0;  // that they hold on the card, also once they are done
    int done = 0;      // each has loaded its kernels onto the card at its end
  };

  using HandOver = std::function<void(const Compilation&, const std::string& saved_plan)>;

  explicit CompiledPlans(const std::atomic<bool>& interrupted) : interrupted_(interrupted) {}
  ~CompiledPlans() { finish(); }

  // Replaces the plans of the call before. When it returns, the workers have ended, except those whose last
  // compilation takes long. What fails, or is interrupted, is left to be compiled in its turn. While it
  // waits, it gives `hand_over` the plans that are ready.
  void compile(std::vector<Compilation> compilations, const Setup& setup, const JobOptions& options,
               int most_workers, const HandOver& hand_over);

  bool is_compiling(const std::string& problem) const;
  Stragglers stragglers() const;

  // Ends the stragglers if all are done, or once they are if `problem` needs one. Ending disturbs a card.
  void prepare_for(const std::string& problem);
  // Waits for them and ends them.
  void finish();

  // Compiled, or Failed where the solver turned out not to apply. Nothing if it is not known.
  std::optional<Reply> find(const std::string& problem, const Solver& solver) const;

 private:
  using Key = std::tuple<std::string, std::string, std::string>;
  enum class Phase { compiling, measuring, ending };

  void work(const Setup& setup, const JobOptions& options, std::mutex& starting);
  void compile_on(Supervisor& worker, const JobOptions& options);
  bool has_queue() const;

  const std::atomic<bool>& interrupted_;
  std::vector<std::jthread> threads_;
  // A driver makes one context at a time. Were all workers to start at once, none would be ready before the
  // last.
  std::array<std::mutex, 2> starting_;

  mutable std::mutex mutex_;  // for the rest
  std::condition_variable changed_;
  Phase phase_ = Phase::compiling;
  std::vector<Compilation> queue_;                          // the next one last
  std::multiset<std::string> in_hand_;                      // problems
  std::vector<std::pair<Compilation, std::string>> fresh_;  // not handed over yet
  std::size_t at_work_ = 0;                                 // threads
  Stragglers stragglers_;
  std::map<Key, Reply> replies_;
};

}  // namespace convwatch::agent
