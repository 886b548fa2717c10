#include "agent/pairing/seat.h"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>

#include "agent/runner/runner.h"

namespace convwatch::agent::pairing {
namespace {

// Sets the setup's back end to the one that started.
std::unique_ptr<Supervisor> start(Setup& setup, const std::atomic<bool>& interrupted) {
  std::string reasons;
  for (const Backend backend : backends_to_try(setup)) {
    try {
      setup.backend = backend;
      return std::make_unique<Supervisor>(setup, interrupted);
    } catch (const CannotRun& error) {
      reasons += fmt::format("\n  {}: {}", name_of(backend), one_line(error.what()));
    }
  }
  throw CannotRun(fmt::format("no back end can run {}:{}",
                              setup.library.empty() ? "the system's library" : excerpt(setup.library),
                              reasons));
}

void wait_for(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
}

}  // namespace

Seat::Seat(Setup setup, Request ahead, const std::atomic<bool>& interrupted) {
  std::promise<Started> started;
  std::promise<Supervisor*> planned;
  started_ = started.get_future();
  worker_ = planned.get_future();
  // A worker dies with the thread that started it, so this one stays.
  thread_ = std::jthread([setup = std::move(setup), ahead = std::move(ahead), started = std::move(started),
                          planned = std::move(planned), &interrupted](const std::stop_token& stop) mutable {
    std::unique_ptr<Supervisor> worker;
    try {
      worker = start(setup, interrupted);
      started.set_value({setup.backend, worker->environment(), worker->installation().warnings});
      worker->ask(ahead);
      planned.set_value(worker.get());
    } catch (...) {
      if (!worker) started.set_exception(std::current_exception());
      planned.set_exception(std::current_exception());
    }
    wait_for(stop);
  });
}

}  // namespace convwatch::agent::pairing
