#pragma once

#include <string>
#include <variant>
#include <vector>

#include "agent/wire/compilation.h"
#include "agent/wire/frame.h"
#include "agent/wire/installation.h"
#include "agent/wire/job.h"
#include "protocol/fields/kernels.h"

// The agent sends a Setup, which Ready or Failed answers, and then Requests. Each request names its whole
// problem, so a new worker can take over at any point. Any number of Stages precede an answer.
namespace convwatch::agent {

enum class Action {
  list_ranked,
  list_all,
  time,  // as measure, but unchecked
  measure,
  plan_picks,  // these two get ready for `upcoming`; Uncompiled answers
  plan_all,
  turn,     // unchecked samples of a solver, which stays planned for its next turn
  release,  // give the tensors' memory back; an empty Listed answers
  compile,  // plan a solver for another worker; Compiled answers
  capture,  // tell what the solver that was last measured launches; Captured answers
  restore,  // get `saved_plan` ready for a problem that was planned ahead; an empty Listed answers
};

// What a worker is doing. The solver is to blame only for planning and running.
enum class Stage { starting, preparing, listing, planning, running, checking, capturing };

constexpr auto names_of(Action) {
  return std::array{"list_ranked", "list_all", "time",    "measure", "plan_picks", "plan_all",
                    "turn",        "release",  "compile", "capture", "restore"};
}
constexpr auto names_of(Stage) {
  return std::array{"starting",           "preparing the tensors", "listing solvers",   "planning the solver",
                    "running the solver", "checking the output",   "capturing a launch"};
}

struct Request {
  Action action = Action::measure;
  std::string problem;  // a key
  // Only the seed, the inputs and the budgets travel, and all_solvers, which forcing or denying also sets.
  JobOptions options;
  Solver solver;                      // to time or measure
  std::vector<std::string> upcoming;  // keys
  int threads = 1;                    // that may plan them
  int samples = 0;                    // of a turn; with 0 it only makes the solver ready
  double expected_ms = 0;             // of a turn; see Device::time()
  bool has_compilers = false;         // planning ahead may leave compilations to other workers
  int own_contexts = 0;               // on the card, of workers that compile; they are no neighbours
  std::string saved_plan;             // the solver's, if another worker has compiled it
  bool wants_kernels = false;         // in the result of a measure; the supervisor sees to that
};

struct Ready {
  StringMap environment;
  Installation installation;
  int devices = 1;  // that the machine has
};

struct Offer {
  Solver solver;
  std::string other_name;
};

struct Listed {
  std::vector<Offer> offers;
};

struct Measured {
  Result result;
  bool spent = false;  // the worker must be replaced
};

struct Failed {
  Status status = Status::error;
  std::string cause;
  bool spent = false;
};

struct Uncompiled {
  std::vector<Compilation> compilations;
};

struct Compiled {
  std::string saved_plan;
};

struct Captured {
  Kernels kernels;
};

using Reply = std::variant<Stage, Ready, Listed, Measured, Failed, Uncompiled, Compiled, Captured>;

Frame encode(const Setup& setup);
Frame encode(const Request& request);
Frame encode(const Reply& reply);

// These throw a std::exception for a malformed frame; decode_setup also for an agent of another release.
Setup decode_setup(const Frame& frame);
Request decode_request(const Frame& frame);
Reply decode_reply(const Frame& frame);

}  // namespace convwatch::agent
