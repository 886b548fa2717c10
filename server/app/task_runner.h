#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <string>
#include <thread>
#include <vector>

namespace convwatch::server {

// Repeats background work, each task on a thread of its own so that a slow one delays no other.
class TaskRunner {
 public:
  // Runs `task` now, and again `period` after each end. A failure is logged when it differs from the last.
  void start(std::string name, std::chrono::milliseconds period,
             std::function<void(const std::stop_token&)> task);

  // Starts nothing more. The destructor waits for what is running.
  void request_stop();

  // After request_stop(): false if a task is still running at `deadline`.
  [[nodiscard]] bool wait_until(std::chrono::steady_clock::time_point deadline) const;

 private:
  std::vector<std::future<void>> ends_;
  std::vector<std::jthread> threads_;
};

}  // namespace convwatch::server
