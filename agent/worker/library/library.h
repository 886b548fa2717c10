#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/wire/compilation.h"
#include "agent/wire/installation.h"
#include "agent/wire/job.h"
#include "agent/worker/device/device.h"
#include "agent/worker/ops/operands.h"
#include "agent/worker/verify/arithmetic.h"
#include "protocol/ops/facts.h"
#include "protocol/run.h"

namespace convwatch::agent {

// One solver, made ready for one problem. The worker poisons the workspace, and then calls prepare(),
// launch() and export_outputs() for the check, and launch() alone for each sample. Calls throw Failure.
class Plan {
 public:
  virtual ~Plan() = default;
  virtual std::size_t workspace_bytes() const = 0;
  // Not timed: converts inputs to layouts of the solver's own, or runs the passes that this one builds on.
  // What it leaves in the workspace and in scratch operands stays there for the launches.
  virtual void prepare(const Operands& /*operands*/, void* /*workspace*/) {}
  // Enqueues one run on the device's stream and does not wait for it.
  virtual void launch(const Operands& operands, void* workspace) = 0;
  // Not timed: converts outputs from layouts of the solver's own.
  virtual void export_outputs(const Operands& /*operands*/, void* /*workspace*/) {}
  virtual Arithmetic arithmetic() const { return Arithmetic::direct; }
  // False if the library overwrites the added-to operands.
  virtual bool adds() const { return true; }
  // False if a launch uses up what prepare() left: the next takes as long, but need not give right values.
  virtual bool is_repeatable() const { return true; }
  // True if a launch may be more kernels than the device can queue. It is then timed by Device::record(),
  // or else as the host issues them.
  virtual bool is_many_kernels() const { return false; }
  // For Solvers::restore() in another process. Only the plan of a solver that compiles is asked.
  virtual std::string save() const { return {}; }
};

// A library's view of one problem. It outlives its plans. Denied and forced solvers, and the timed find,
// are the worker's business, so that they behave alike on every library.
class Solvers {
 public:
  virtual ~Solvers() = default;
  // What the library would run, its own pick first, then what it would fall back to. It may use the
  // operands, and overwrite the outputs, to search. Cheap ways come first: this is on every run's path.
  virtual std::vector<Solver> ranked(const Operands& operands) = 0;
  // Every solver that may apply, each id once.
  virtual std::vector<Solver> all(const Operands& operands) = 0;
  // Exactly this solver, one of those listed. It needs no operand. Throws Failure(unsupported) if it turns
  // out not to apply.
  virtual std::unique_ptr<Plan> plan(const Solver& solver) = 0;
  // Whether plan() runs a compiler for this solver, whose work save() and restore() can spare.
  virtual bool compiles(const Solver& /*solver*/) const { return false; }
  // As plan(), from what such a plan saved.
  virtual std::unique_ptr<Plan> restore(const Solver& solver, const std::string& /*saved*/) {
    return plan(solver);
  }
  // A name that the solver has in other releases; users may force or deny it by that name too.
  virtual std::string other_name(const Solver& /*solver*/) const { return {}; }
};

enum class Breadth { pick, all };

struct Lookahead {
  std::span<const std::string> keys;
  Breadth breadth = Breadth::pick;
  int threads = 1;
  bool has_compilers = false;  // other processes can take compilations over
};

// A solver library, loaded at run time. One thread uses it, and its device outlives it.
class Library {
 public:
  virtual ~Library() = default;
  // library, library_version, and library_path: the file that was loaded.
  virtual StringMap environment() const = 0;
  virtual Installation installation() const { return {}; }
  // Comes before the first search of a run that needs every solver listed, and not only the likely winners.
  virtual void skip_no_solver() {}
  // May do now, on several threads, the host's work of listing and planning these problems, in place of those
  // of the call before. It changes no answer, and nothing of it runs on after the call, to disturb a sample.
  // Gives the compilations that it leaves to others.
  virtual std::vector<Compilation> plan_ahead(const Lookahead& /*ahead*/) { return {}; }
  // May do now what Solvers::restore() will be asked for, with one of those. Throws Failure.
  virtual void restore_ahead(const Compilation& /*compiled*/, const std::string& /*saved*/) {}
  // Allocates no operand. Throws Failure(unsupported) for a problem that the library cannot express.
  virtual std::unique_ptr<Solvers> solvers(std::string_view key) = 0;
};

// What Library::solvers() throws for an operation that its adapter has no file for.
inline Failure no_such_operation(const std::string& library, std::string_view key) {
  return {Status::unsupported, "the " + library + " back end does not run " + excerpt(operation_of(key))};
}

// Each adapter has one such function. It throws CannotRun if the library cannot be loaded.
using LibraryFactory = std::function<std::unique_ptr<Library>(Device&, const Setup&)>;

}  // namespace convwatch::agent
