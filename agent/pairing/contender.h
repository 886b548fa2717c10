#pragma once

#include <optional>
#include <vector>

#include "agent/runner/supervisor.h"

namespace convwatch::agent::pairing {

// One side's attempts at one layer, in one process after another.
class Contender {
 public:
  Contender(std::string problem, Selection selection, JobOptions job, bool times_wrong_results);

  // Lets a fresh process pick its solver and launch it once. The first process to pick a solver verifies it.
  // These two give false once the side has failed.
  bool enter(Supervisor& worker);
  bool take_turn(Supervisor& worker, int samples, double expected_ms);

  // Ends a process's turns, and gives its time.
  double leave();

  // The present process's.
  const Solver& solver() const { return picks_.at(pick_).verified.solver; }
  // From the processes so far.
  double expected_ms() const;
  // Why that is not the library's first choice, if it lacked the memory.
  const std::string& shortage() const { return shortage_; }

  void fail(Status status, const std::string& cause);

  // See PairedLayer.
  std::optional<Result> result() const;

 private:
  struct Pick {
    Result verified;
    int processes = 0;
  };

  Reply ask(Supervisor& worker, Request request);

  std::string problem_;
  Selection selection_;
  JobOptions job_;
  bool times_wrong_results_;
  std::vector<Pick> picks_;
  std::size_t pick_ = 0;
  std::string shortage_;
  std::vector<double> samples_ms_;  // of the present process
  std::vector<double> process_ms_;
  std::optional<Result> failure_;
};

}  // namespace convwatch::agent::pairing
