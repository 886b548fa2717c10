#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <set>

#include "agent/runner/process.h"
#include "agent/wire/messages.h"

namespace convwatch::agent {

// Keeps one back end's worker answering: one that dies, hangs or is spent is replaced at the next request.
// Calls throw CannotRun if no worker starts, and Interrupted.
class Supervisor {
 public:
  // The back end is not automatic.
  Supervisor(Setup setup, const std::atomic<bool>& interrupted);

  // As the first worker reported them.
  const StringMap& environment() const { return first_.environment; }
  const Installation& installation() const { return first_.installation; }
  int devices() const { return first_.devices; }

  // Gives the answer that the action calls for, or Failed.
  Reply ask(const Request& request);

  // Starts a worker unless one runs.
  void revive();
  // Ends the worker, until the next request.
  void rest() { worker_.reset(); }

 private:
  Ready start();
  Reply await(const JobOptions& options);
  Kernels capture(const Request& measured);

  Setup setup_;
  const std::atomic<bool>& interrupted_;
  std::filesystem::path program_;
  std::unique_ptr<WorkerProcess> worker_;
  Ready first_;
  std::set<std::string> uncapturable_;  // solvers, which would each time cost a worker
};

}  // namespace convwatch::agent
