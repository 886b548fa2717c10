#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "agent/wire/job.h"
#include "protocol/ops/layer.h"

namespace convwatch::agent {

// Those that `setup` allows, the best first. Throws InputError.
std::vector<Backend> backends_to_try(const Setup& setup);

// Runs problems in a worker process, and replaces a worker that dies, hangs or poisons its context.
// One thread at a time uses it.
class Runner {
 public:
  enum class Hashing { on, off };  // of the library, for environment()

  // Starts a worker. Throws CannotRun with the reason for each back end that it tried.
  // `interrupted` outlives the runner; a signal handler may set it.
  Runner(const Setup& setup, const std::atomic<bool>& interrupted, Hashing hashing = Hashing::on);
  ~Runner();

  // Never automatic.
  Backend backend() const;

  // How many devices of its kind the machine has.
  int devices() const;

  // What the device and the library say of themselves: at least device, device_id, library and
  // library_version.
  const StringMap& worker_environment() const;

  // What is amiss with the library's installation, though it runs.
  const std::vector<std::string>& warnings() const;

  // Adds the host, the relevant variables and the library's hashes. It waits for those, so call it last.
  StringMap environment();

  // A solver's failure is a result, not an exception. Gives nothing once interrupted.
  // Throws CannotRun if no new worker starts.
  std::optional<Result> run(const Layer& layer, const JobOptions& options);

  // Whether that one of the options' denied_solvers has met a solver in some run().
  bool has_matched(const std::string& denial) const;

  // Lets the worker list and plan these problems on several threads and processes, in place of those of the
  // call before. It only saves time: what fails here fails again in its problem's turn. Throws as run() does.
  void plan_ahead(std::vector<std::string> problems, const JobOptions& options, int threads);

  // Whether run() would wait for a compilation that plan_ahead() has left going.
  bool is_compiling(const std::string& problem) const;

  // Replaces a worker that is gone, which tells whether the device still works. Throws as run() does.
  void revive();

  // Ends the worker, until it is needed again. A worker dies with the thread that started it, so a thread
  // calls this before it ends.
  void rest();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace convwatch::agent
