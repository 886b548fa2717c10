#include "agent/worker/device/host/machine.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace convwatch::agent {
namespace {

class Machine : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const char* name, const char* text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }

  std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("convwatch-machine-" + std::to_string(getpid()));
};

TEST_F(Machine, AControlGroupLimitsTheAvailableMemory) {
  write("proc/meminfo", "MemTotal:  4000 kB\nMemFree: 1 kB\nMemAvailable:   3000 kB\n");
  write("proc/self/cgroup", "0::/jobs/ours\n");
  write("sys/fs/cgroup/jobs/ours/memory.max", "max\n");
  EXPECT_EQ(available_memory(root), 3000 * 1024);
  write("sys/fs/cgroup/jobs/memory.max", "1000000\n");
  write("sys/fs/cgroup/jobs/memory.current", "700000\n");
  write("sys/fs/cgroup/jobs/memory.stat", "anon 500000\ninactive_file 200000\n");
  EXPECT_EQ(available_memory(root), 500000);
}

TEST_F(Machine, TheTightestCpuQuotaCountsRoundedUp) {
  write("proc/self/cgroup", "0::/jobs/ours\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/jobs/ours/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "800000\n");
  EXPECT_EQ(cpu_quota(root), 8);
  write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(root), 3);
}

}  // namespace
}  // namespace convwatch::agent
