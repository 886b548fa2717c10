#include "agent/worker/device/host/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "agent/worker/device/host/machine.h"

namespace convwatch::agent {
namespace {

const cpu_set_t& allowed_cpus() {
  static const cpu_set_t cpus = [] {
    cpu_set_t found{};
    if (sched_getaffinity(0, sizeof found, &found) != 0) CPU_ZERO(&found);
    return found;
  }();
  return cpus;
}

}  // namespace

int host_threads() {
  static const int threads = std::clamp(CPU_COUNT(&allowed_cpus()), 1, cpu_quota("/").value_or(CPU_SETSIZE));
  return threads;
}

void parallel_for(std::int64_t tasks, const std::function<void(std::int64_t task, int thread)>& work) {
  std::atomic<std::int64_t> next = 0;
  const auto take_tasks = [&](int thread) {
    for (std::int64_t task = next++; task < tasks; task = next++) work(task, thread);
  };
  std::vector<std::jthread> helpers;
  for (int thread = 1; thread < std::min<std::int64_t>(host_threads(), tasks); ++thread) {
    helpers.emplace_back([&, thread] {
      sched_setaffinity(0, sizeof(cpu_set_t), &allowed_cpus());
      take_tasks(thread);
    });
  }
  take_tasks(0);
}

}  // namespace convwatch::agent
