#include <array>
#include <utility>

#include "agent/wire/job.h"
#include "agent/worker/device/gpu/monitor/monitor.h"
#include "agent/worker/library/loader/shared_library.h"

namespace convwatch::agent::gpu {
namespace {

constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr int kMultiprocessorClock = 1;
constexpr int kMemoryClock = 2;

// The reasons for a lower clock that nobody chose. Idling and clocks that were set are left out.
constexpr std::array<std::pair<unsigned long long, const char*>, 5> kThrottleReasons{{
    {0x04, "power cap"},
    {0x08, "hardware slowdown"},
    {0x20, "temperature"},
    {0x40, "critical temperature"},
    {0x80, "power brake"},
}};

class NvmlMonitor final : public Monitor {
 public:
  NvmlMonitor(const std::string& pci_address, const std::string& library)
      : nvml_(library, {"libnvidia-ml.so.1"}) {
    if (call("nvmlInit_v2") != kSuccess) throw CannotRun("NVML does not start");
    if (call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &card_) != kSuccess) {
      call("nvmlShutdown");
      throw CannotRun("NVML does not know the card");
    }
  }
  ~NvmlMonitor() override { call("nvmlShutdown"); }

  StringMap environment() const override {
    StringMap facts;
    std::array<char, 96> driver{};
    if (call("nvmlSystemGetDriverVersion", driver.data(), unsigned{driver.size()}) == kSuccess) {
      facts["driver"] = driver.data();
    }
    const auto add = [&](const char* key, unsigned divisor, const char* function, auto... selector) {
      unsigned value = 0;
      if (call(function, card_, selector..., &value) == kSuccess)
        facts[key] = std::to_string(value / divisor);
    };
    add("max_clock_mhz", 1, "nvmlDeviceGetMaxClockInfo", kMultiprocessorClock);
    add("max_memory_clock_mhz", 1, "nvmlDeviceGetMaxClockInfo", kMemoryClock);
    add("application_clock_mhz", 1, "nvmlDeviceGetApplicationsClock", kMultiprocessorClock);
    add("power_limit_w", 1000, "nvmlDeviceGetEnforcedPowerLimit");
    return facts;
  }

  StringMap conditions() const override {
    StringMap found;
    if (const std::string reasons = throttling(); !reasons.empty()) {
      found["throttling"] = reasons;
      unsigned mhz = 0;
      if (call("nvmlDeviceGetClockInfo", card_, kMultiprocessorClock, &mhz) == kSuccess) {
        found["clock_mhz"] = std::to_string(mhz);
      }
    }
    // Counted rather than named: in a container NVML's process ids are not ours. One of them is this process.
    unsigned processes = 0;
    const int code =
        call("nvmlDeviceGetComputeRunningProcesses_v3", card_, &processes, static_cast<void*>(nullptr));
    if (code == kInsufficientSize && processes > 1) found["other_processes"] = std::to_string(processes - 1);
    return found;
  }

 private:
  // Fails where this driver lacks the function.
  template <typename... Arguments>
  int call(const char* name, Arguments... arguments) const {
    auto* const function = nvml_.find<int(Arguments...)>(name);
    return function != nullptr ? function(arguments...) : -1;
  }

  std::string throttling() const {
    unsigned long long bits = 0;
    if (call("nvmlDeviceGetCurrentClocksEventReasons", card_, &bits) != kSuccess &&
        call("nvmlDeviceGetCurrentClocksThrottleReasons", card_, &bits) != kSuccess) {
      return {};
    }
    std::string reasons;
    for (const auto& [bit, name] : kThrottleReasons) {
      if ((bits & bit) != 0) reasons.append(reasons.empty() ? "" : ", ").append(name);
    }
    return reasons;
  }

  SharedLibrary nvml_;
  void* card_ = nullptr;
};

}  // namespace

std::unique_ptr<Monitor> open_nvml_monitor(const std::string& pci_address, const std::string& library) {
  try {
    return std::make_unique<NvmlMonitor>(pci_address, library);
  } catch (const CannotRun&) {
    return nullptr;
  }
}

}  // namespace convwatch::agent::gpu
