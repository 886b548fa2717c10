#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "agent/wire/job.h"
#include "protocol/ops/layer.h"

namespace convwatch::agent {

// Runs problems in a worker process, and replaces a worker that dies, hangs or poisons its context.
// One thread uses it.
class Runner {
 public:
  // Starts a worker. Throws CannotRun with the reason for each back end that it tried.
  // `interrupted` outlives the runner; a signal handler may set it.
  Runner(const Setup& setup, const std::atomic<bool>& interrupted);
  ~Runner();

  // Never automatic.
  Backend backend() const;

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

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace convwatch::agent
