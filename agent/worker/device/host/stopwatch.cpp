#include "agent/worker/device/host/stopwatch.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <string>

namespace convwatch::agent {
namespace {

// Reading more between two samples would take long enough for a library's threads to fall asleep.
constexpr std::size_t kMostThreads = 16;

// Linux's encoding, as in pthread_getcpuclockid, which takes only handles of threads that we started.
clockid_t cpu_clock_of(int thread_id) {
  constexpr unsigned kThreadSchedulerClock = 6;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread_id) << 3 | kThreadSchedulerClock);
}

}  // namespace

double without_waits(double elapsed_ms, std::span<const ThreadTimes> threads) {
  double waits_ms = 0;
  double longest_run_ms = 0;
  for (const ThreadTimes& thread : threads) {
    waits_ms += std::max(thread.waiting_ms, 0.0);
    longest_run_ms = std::max(longest_run_ms, thread.running_ms);
  }
  return std::min(std::max(elapsed_ms - waits_ms, longest_run_ms), elapsed_ms);
}

Stopwatch::Stopwatch() {
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    if (threads_.size() == kMostThreads) break;
    threads_.push_back(
        {cpu_clock_of(std::stoi(task.path().filename())), std::ifstream(task.path() / "schedstat")});
  }
}

// A thread that has ended reads as zero.
std::vector<ThreadTimes> Stopwatch::read() {
  std::vector<ThreadTimes> times;
  times.reserve(threads_.size());
  for (Thread& thread : threads_) {
    // The file's own running time is as old as the last tick.
    long long stale_ns = 0, waiting_ns = 0;
    timespec running{};
    thread.statistics.seekg(0) >> stale_ns >> waiting_ns;
    if (!thread.statistics || clock_gettime(thread.clock, &running) != 0) {
      times.emplace_back();
      continue;
    }
    times.push_back({1e3 * static_cast<double>(running.tv_sec) + 1e-6 * static_cast<double>(running.tv_nsec),
                     1e-6 * static_cast<double>(waiting_ns)});
  }
  return times;
}

double Stopwatch::milliseconds(const std::function<void()>& work) {
  const std::vector<ThreadTimes> before = read();
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  std::vector<ThreadTimes> spent = read();
  for (std::size_t i = 0; i < spent.size(); ++i) {
    spent[i].running_ms -= before[i].running_ms;
    spent[i].waiting_ms -= before[i].waiting_ms;
  }
  return without_waits(elapsed.count(), spent);
}

}  // namespace convwatch::agent
