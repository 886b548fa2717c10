#include "agent/worker/device/host/machine.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <vector>

#include "agent/worker/verify/element.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;

// The rest of the first line that starts with `name`, without the separators.
std::string field_in(const fs::path& file, std::string_view name = "") {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(name)) continue;
    return line.substr(std::min(line.find_first_not_of(" \t:", name.size()), line.size()));
  }
  return {};
}

std::optional<std::size_t> number_in(const fs::path& file, std::string_view name = "") {
  const std::string text = field_in(file, name);
  std::size_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

// Version 2: every group from the top down to ours may have a limit.
std::vector<fs::path> unified_groups(const fs::path& root) {
  std::vector<fs::path> groups{root / "sys/fs/cgroup"};
  for (const fs::path& part : fs::path(field_in(root / "proc/self/cgroup", "0::")).relative_path()) {
    groups.push_back(groups.back() / part);
  }
  return groups;
}

struct Memory {
  std::size_t total;
  std::size_t available;
};

struct GroupFiles {
  const char* limit;
  const char* usage;
  const char* reclaimable;
};

void apply_limit(const fs::path& group, const GroupFiles& files, Memory& memory) {
  const auto limit = number_in(group / files.limit);
  if (!limit) return;
  const std::size_t usage = number_in(group / files.usage).value_or(0);
  const std::size_t used =
      usage - std::min(usage, number_in(group / "memory.stat", files.reclaimable).value_or(0));
  memory.total = std::min(memory.total, *limit);
  memory.available = std::min(memory.available, *limit - std::min(*limit, used));
}

Memory read_memory(const fs::path& root) {
  constexpr std::size_t kUnknownKib = std::numeric_limits<std::size_t>::max() >> 16;
  Memory memory{number_in(root / "proc/meminfo", "MemTotal").value_or(kUnknownKib) << 10,
                number_in(root / "proc/meminfo", "MemAvailable").value_or(kUnknownKib) << 10};
  apply_limit(root / "sys/fs/cgroup/memory",
              {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"}, memory);
  for (const fs::path& group : unified_groups(root)) {
    apply_limit(group, {"memory.max", "memory.current", "inactive_file"}, memory);
  }
  return memory;
}

// The machine id is meant to stay private, so only a hash of it leaves.
std::string machine_hash(const fs::path& root) {
  std::string identity = field_in(root / "etc/machine-id");
  if (identity.empty()) identity = field_in(root / "proc/sys/kernel/hostname");
  std::uint64_t hash = 0;
  for (const char c : identity) hash = random_word(hash, c);
  return fmt::format("CPU-{:016x}", hash);
}

}  // namespace

StringMap describe_machine(const fs::path& root) {
  std::string model = field_in(root / "proc/cpuinfo", "model name");
  if (model.empty()) model = "CPU " + field_in(root / "proc/cpuinfo", "CPU part");
  StringMap environment{{"device", model},
                        {"device_id", machine_hash(root)},
                        {"device_memory_bytes", fmt::to_string(read_memory(root).total)}};
  const fs::path clocks = root / "sys/devices/system/cpu/cpu0/cpufreq";
  if (const auto khz = number_in(clocks / "scaling_max_freq"))
    environment["max_clock_mhz"] = fmt::to_string(*khz / 1000);
  if (const std::string governor = field_in(clocks / "scaling_governor"); !governor.empty()) {
    environment["governor"] = governor;
  }
  return environment;
}

std::size_t available_memory(const fs::path& root) {
  return read_memory(root).available;
}

std::optional<int> cpu_quota(const fs::path& root) {
  std::optional<int> least;
  // No quota is "max", or -1 in version 1.
  const auto apply = [&](const std::string& quota_and_period) {
    double quota = 0, period = 0;
    if (!(std::istringstream(quota_and_period) >> quota >> period) || quota <= 0 || period <= 0) return;
    least = static_cast<int>(std::min<double>(std::ceil(quota / period), least.value_or(CPU_SETSIZE)));
  };
  const fs::path legacy = root / "sys/fs/cgroup/cpu";
  apply(field_in(legacy / "cpu.cfs_quota_us") + " " + field_in(legacy / "cpu.cfs_period_us"));
  for (const fs::path& group : unified_groups(root)) apply(field_in(group / "cpu.max"));
  return least;
}

OtherLoad::Reading OtherLoad::read() {
  std::ifstream stat("/proc/stat");
  std::string label;
  double user = 0, nice = 0, system = 0;
  stat >> label >> user >> nice >> system;
  const double all = (user + nice + system) / static_cast<double>(sysconf(_SC_CLK_TCK));
  return {std::chrono::steady_clock::now(), all - static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
}

double OtherLoad::busy_cpus() {
  // The kernel counts in ticks of 10 ms.
  constexpr std::chrono::milliseconds kShortestWindow{200};
  if (std::chrono::steady_clock::now() - last_.at < kShortestWindow) return busy_;
  const Reading now = read();
  busy_ =
      (now.others_seconds - last_.others_seconds) / std::chrono::duration<double>(now.at - last_.at).count();
  last_ = now;
  return busy_;
}

}  // namespace convwatch::agent
