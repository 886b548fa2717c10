#pragma once

#include <future>
#include <string>
#include <thread>
#include <vector>

#include "agent/runner/supervisor.h"

namespace convwatch::agent::pairing {

// A fresh worker that starts, plans ahead and ends on a thread of its own, so that many do so at once.
// In between, the caller's thread uses it.
class Seat {
 public:
  struct Started {
    Backend backend = Backend::automatic;
    StringMap environment;
    std::vector<std::string> warnings;
  };

  // `ahead` is the worker's first request. `interrupted` outlives the seat.
  Seat(Setup setup, Request ahead, const std::atomic<bool>& interrupted);

  // These wait, and throw CannotRun, InputError or Interrupted.
  const Started& started() const { return started_.get(); }
  Supervisor& worker() const { return *worker_.get(); }

  // Lets the worker end, without waiting for it.
  void dismiss() { thread_.request_stop(); }

 private:
  std::shared_future<Started> started_;
  std::shared_future<Supervisor*> worker_;
  std::jthread thread_;
};

}  // namespace convwatch::agent::pairing
