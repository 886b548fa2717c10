// An NVML with two cards: an idle one, and a hot one that is shared. Like an older driver, it has only the
// old name for throttle reasons.
#include <cstdio>
#include <string_view>

namespace {

struct Card {
  unsigned long long throttle_reasons;
  unsigned processes;
};

Card idle{0x1 | 0x2, 1};
Card busy{0x4 | 0x20, 3};

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;

template <typename T>
int answer(T* result, T value) {
  *result = value;
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  return 0;
}

int nvmlShutdown() {
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, Card** card) {
  if (std::string_view(address) == "0000:01:00.0") return answer(card, &idle);
  return std::string_view(address) == "0000:02:00.0" ? answer(card, &busy) : kNotFound;
}

int nvmlSystemGetDriverVersion(char* text, unsigned size) {
  std::snprintf(text, size, "580.1");
  return 0;
}

int nvmlDeviceGetMaxClockInfo(Card*, int clock, unsigned* mhz) {
  return answer(mhz, clock == 2 ? 2619U : 1980U);
}

int nvmlDeviceGetClockInfo(Card*, int, unsigned* mhz) {
  return answer(mhz, 1200U);
}

int nvmlDeviceGetApplicationsClock(Card*, int, unsigned*) {
  return kNotSupported;
}

int nvmlDeviceGetEnforcedPowerLimit(Card*, unsigned* milliwatts) {
  return answer(milliwatts, 700'000U);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(Card* card, unsigned long long* reasons) {
  return answer(reasons, card->throttle_reasons);
}

int nvmlDeviceGetComputeRunningProcesses_v3(Card* card, unsigned* count, void*) {
  *count = card->processes;
  return kInsufficientSize;
}
}
