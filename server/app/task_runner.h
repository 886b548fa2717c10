#pragma once

#include <chrono>
#include <functional>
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

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace convwatch::server
