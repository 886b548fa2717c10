#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>

#include "protocol/run.h"

// What Linux says about the machine. `root` is where /proc, /sys and /etc are found.
namespace convwatch::agent {

// device, device_id, device_memory_bytes, and what is known of the clocks.
StringMap describe_machine(const std::filesystem::path& root);

// What can be allocated without swapping, or passing the limit of this process's control group.
std::size_t available_memory(const std::filesystem::path& root);

// The CPUs' worth of time that this process's control group may use, rounded up; nothing without a quota.
std::optional<int> cpu_quota(const std::filesystem::path& root);

// Watches how much CPU time other processes use.
class OtherLoad {
 public:
  OtherLoad() : last_(read()) {}

  // Busy CPUs, averaged since the previous reading that was long enough to tell.
  double busy_cpus();

 private:
  struct Reading {
    std::chrono::steady_clock::time_point at;
    double others_seconds;
  };
  static Reading read();

  Reading last_;
  double busy_ = 0;
};

}  // namespace convwatch::agent
