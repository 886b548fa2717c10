#include "server/app/task_runner.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "server/support/log.h"

namespace convwatch::server {
namespace {

void sleep_unless_stopped(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

}  // namespace

void TaskRunner::start(std::string name, std::chrono::milliseconds period,
                       std::function<void(const std::stop_token&)> task) {
  std::packaged_task<void(const std::stop_token&)> loop(
      [name = std::move(name), period, task = std::move(task)](const std::stop_token& stop) {
        std::string last_error;
        while (!stop.stop_requested()) {
          try {
            task(stop);
            last_error.clear();
          } catch (const std::exception& error) {
            if (std::exchange(last_error, error.what()) != error.what()) {
              log(LogLevel::warning, "background task failed", {{"task", name}, {"error", last_error}});
            }
          }
          sleep_unless_stopped(period, stop);
        }
      });
  ends_.push_back(loop.get_future());
  threads_.emplace_back(std::move(loop));
}

void TaskRunner::request_stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

bool TaskRunner::wait_until(std::chrono::steady_clock::time_point deadline) const {
  return std::ranges::all_of(ends_, [deadline](const std::future<void>& end) {
    return end.wait_until(deadline) == std::future_status::ready;
  });
}

}  // namespace convwatch::server
