#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <utility>
#include <vector>

#include "agent/worker/device/gpu/monitor/monitor.h"

namespace convwatch::agent::gpu {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> lines_of(const fs::path& file) {
  std::ifstream stream(file);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string first_line(const fs::path& file) {
  const auto lines = lines_of(file);
  return lines.empty() ? "" : lines.front();
}

// Empty for a folder that is missing; processes' folders come and go while they are listed.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

long long number(const std::string& text) {
  return std::strtoll(text.c_str(), nullptr, 10);
}

// From a table of lines such as "1: 1700Mhz *".
std::string highest_mhz(const fs::path& table) {
  long long highest = 0;
  for (const std::string& line : lines_of(table))
    highest = std::max(highest, number(line.substr(line.find(':') + 1)));
  return highest > 0 ? std::to_string(highest) : "";
}

// The compute driver's number for the card. It lists cards by domain, and bus, device and function in a word.
std::string compute_id(const fs::path& kfd, const std::string& pci_address) {
  unsigned domain = 0, bus = 0, device = 0, function = 0;
  if (std::sscanf(pci_address.c_str(), "%x:%x:%x.%x", &domain, &bus, &device, &function) != 4) return {};
  const std::string location = "location_id " + std::to_string(bus << 8 | device << 3 | function);
  for (const fs::path& node : entries_of(kfd / "topology/nodes")) {
    const auto properties = lines_of(node / "properties");
    const auto has = [&](const std::string& line) { return std::ranges::count(properties, line) > 0; };
    if (has(location) && has("domain " + std::to_string(domain))) return first_line(node / "gpu_id");
  }
  return {};
}

// Such as CPX. Empty for a card that cannot be partitioned, which may also say UNKNOWN or NONE.
std::string compute_partition(const fs::path& card) {
  const std::string mode = first_line(card / "current_compute_partition");
  return mode.ends_with("PX") ? mode : "";
}

std::string memory_partition(const fs::path& card) {
  const std::string mode = first_line(card / "current_memory_partition");
  return mode.starts_with("NPS") ? mode : "";
}

// Where a device's files are, and which partition of that card it is.
struct Location {
  fs::path card;
  std::string partition;  // empty for a whole card
};

// The runtime gives a partition its number in place of the PCI function, and only function 0 exists.
Location locate(const fs::path& devices, const std::string& pci_address) {
  const std::size_t dot = pci_address.rfind('.');
  const fs::path first = devices / (pci_address.substr(0, dot) + ".0");
  const std::string mode = compute_partition(first);
  if (mode.empty() || mode == "SPX") return {devices / pci_address};
  return {first, pci_address.substr(dot + 1)};
}

class AmdgpuMonitor final : public Monitor {
 public:
  AmdgpuMonitor(const std::string& pci_address, const fs::path& sysfs)
      : sysfs_(sysfs),
        location_(locate(sysfs / "bus/pci/devices", pci_address)),
        compute_id_(compute_id(sysfs / "class/kfd/kfd", pci_address)) {}

  StringMap environment() const override {
    const auto& [card, partition] = location_;
    const std::string serial = first_line(card / "unique_id");
    StringMap facts{
        {"device_id", serial.empty() ? "" : "GPU-" + serial + (partition.empty() ? "" : "/" + partition)},
        {"compute_partition", compute_partition(card)},
        {"memory_partition", memory_partition(card)},
        {"driver", first_line(sysfs_ / "module/amdgpu/version")},
        {"vbios", first_line(card / "vbios_version")},
        {"performance_level", first_line(card / "power_dpm_force_performance_level")},
        {"max_clock_mhz", highest_mhz(card / "pp_dpm_sclk")},
        {"max_memory_clock_mhz", highest_mhz(card / "pp_dpm_mclk")}};
    for (const fs::path& sensors : entries_of(card / "hwmon")) {
      const long long microwatts = number(first_line(sensors / "power1_cap"));
      if (microwatts > 0) facts["power_limit_w"] = std::to_string(microwatts / 1'000'000);
    }
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    return facts;
  }

  // The driver gives throttling only in a binary table that differs from chip to chip, so it is not read.
  StringMap conditions() const override {
    // Every HIP process is listed for every card; it uses this one if it has memory on it. So do we.
    const auto users = std::ranges::count_if(
        entries_of(sysfs_ / "class/kfd/kfd/proc"),
        [&](const fs::path& process) { return number(first_line(process / ("vram_" + compute_id_))) > 0; });
    return users > 1 ? StringMap{{"other_processes", std::to_string(users - 1)}} : StringMap{};
  }

 private:
  fs::path sysfs_;
  Location location_;
  std::string compute_id_;
};

}  // namespace

std::unique_ptr<Monitor> open_amdgpu_monitor(const std::string& pci_address, const fs::path& sysfs) {
  return std::make_unique<AmdgpuMonitor>(pci_address, sysfs);
}

}  // namespace convwatch::agent::gpu
