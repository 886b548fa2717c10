#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "protocol/run.h"

namespace convwatch::agent::gpu {

// What the driver knows about a card beyond the runtime. It only reads, and leaves out what it cannot learn.
class Monitor {
 public:
  virtual ~Monitor() = default;
  // Settings that hold for a run: driver, clocks and power limit.
  virtual StringMap environment() const = 0;
  // `throttling` and `other_processes`, where there are any right now.
  virtual StringMap conditions() const = 0;
};

// Through NVML, which comes with NVIDIA's driver. Null if it is missing or does not know the card.
// `pci_address` is such as 0000:3b:00.0.
std::unique_ptr<Monitor> open_nvml_monitor(const std::string& pci_address, const std::string& library = "");

// Through the files of Linux's amdgpu driver.
std::unique_ptr<Monitor> open_amdgpu_monitor(const std::string& pci_address,
                                             const std::filesystem::path& sysfs = "/sys");

}  // namespace convwatch::agent::gpu
