#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "agent/wire/job.h"
#include "agent/worker/device/device.h"
#include "protocol/run.h"

namespace convwatch::agent {

// One solver, made ready for one problem.
class Plan {
 public:
  virtual ~Plan() = default;
  virtual std::size_t workspace_bytes() const = 0;
  // Enqueues one run on the device's stream and does not wait for it. Throws Failure.
  virtual void launch(const Tensors& tensors, void* workspace) = 0;
  // For a solver with layouts of its own, kept in the workspace: converts the inputs before the launches,
  // and the output after them. Neither is timed.
  virtual void import_inputs(const Tensors& /*tensors*/, void* /*workspace*/) {}
  virtual void export_output(const Tensors& /*tensors*/, void* /*workspace*/) {}
  // Whether the solver computes in a transformed domain (Winograd, FFT), which amplifies rounding.
  virtual bool transforms() const { return false; }
};

// A library's view of one problem. It outlives its plans. Denied and forced solvers, and the timed find,
// are the worker's business, so that they behave alike on every library.
class Solvers {
 public:
  virtual ~Solvers() = default;
  // What the library would run, its own pick first, then what it would fall back to. It may use the
  // tensors, and overwrite the output, to search. Cheap ways come first: this is on every run's path.
  virtual std::vector<Solver> ranked(const Tensors& tensors) = 0;
  // Every solver that may apply, each id once.
  virtual std::vector<Solver> all(const Tensors& tensors) = 0;
  // Exactly this solver, one of those listed. Throws Failure(unsupported) if it turns out not to apply.
  virtual std::unique_ptr<Plan> plan(const Solver& solver) = 0;
  // A name that the solver has in other releases; users may force or deny it by that name too.
  virtual std::string other_name(const Solver& /*solver*/) const { return {}; }
};

// A solver library, loaded at run time. One thread uses it, and its device outlives it.
class Library {
 public:
  virtual ~Library() = default;
  // library, library_version, and library_path: the file that was loaded.
  virtual StringMap environment() const = 0;
  // Allocates no tensor. Throws Failure(unsupported) for a problem that the library cannot express.
  virtual std::unique_ptr<Solvers> solvers(const ConvProblem& problem) = 0;
};

// Each adapter has one such function. It throws CannotRun if the library cannot be loaded.
using LibraryFactory = std::function<std::unique_ptr<Library>(Device&, const Setup&)>;

}  // namespace convwatch::agent
