#pragma once

#include <ctime>
#include <fstream>
#include <functional>
#include <span>
#include <vector>

namespace convwatch::agent {

// What the scheduler gave a thread.
struct ThreadTimes {
  double running_ms = 0;
  double waiting_ms = 0;  // ready to run, but without a CPU
};

// The elapsed time less the threads' waits, but no less than any one of them ran, since waits may overlap.
double without_waits(double elapsed_ms, std::span<const ThreadTimes> threads);

// The host's device time: it leaves out the time for which other processes had the CPUs. It watches the
// threads that exist when it is made. Where the kernel keeps no scheduler statistics, it gives the elapsed
// time.
class Stopwatch {
 public:
  Stopwatch();

  double milliseconds(const std::function<void()>& work);

 private:
  struct Thread {
    clockid_t clock;
    std::ifstream statistics;
  };

  std::vector<ThreadTimes> read();

  std::vector<Thread> threads_;
};

}  // namespace convwatch::agent
