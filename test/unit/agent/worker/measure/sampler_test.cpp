#include "agent/worker/measure/sampler.h"

#include <gmock/gmock.h>

#include "agent/worker/measure/criterion.h"

namespace convwatch::agent {
namespace {

using testing::DoubleNear;
using testing::Each;

// Samples as the criterion asks, on a clock that only the samples advance.
int samples_taken(const std::function<double(int)>& time_ms, double budget_seconds) {
  std::vector<double> samples;
  double spent = 0;
  for (int round = 1; round > 0; round = next_round(samples, spent, budget_seconds)) {
    for (int i = 0; i < round; ++i)
      spent += samples.emplace_back(time_ms(static_cast<int>(samples.size()))) / 1000;
  }
  return static_cast<int>(samples.size());
}

TEST(Criterion, StopsAsSoonAsTheMedianIsStable) {
  EXPECT_EQ(samples_taken([](int i) { return 1 + 0.001 * (i % 3); }, 0.5), 7);
  EXPECT_EQ(samples_taken([](int i) { return i == 2 ? 30 : 1; }, 0.5), 7);
}

TEST(Criterion, NoiseBuysMoreSamplesUpToTheLimitOrTheBudget) {
  EXPECT_EQ(samples_taken([](int i) { return 1 + 0.005 * (i % 3); }, 0.5), 28);
  EXPECT_EQ(samples_taken([](int i) { return 1 + 0.1 * (i % 3); }, 0.5), kMostSamples);
  EXPECT_EQ(samples_taken([](int i) { return 19 + i % 3; }, 0.505), 25);
}

TEST(Criterion, ASlowKernelRunsOnlyAFewTimes) {
  EXPECT_EQ(samples_taken([](int) { return 400; }, 0.5), 3);
  EXPECT_EQ(samples_taken([](int) { return 3000; }, 0.5), 2);
  EXPECT_EQ(samples_taken([](int) { return 60000; }, 0.5), 1);
}

// A device with nothing but a clock, which reads what each launch sets it to.
class ScriptedClock : public Device {
 public:
  std::vector<double> time(const std::function<void()>& launch, int samples,
                           double /*expected_ms*/) override {
    std::vector<double> times;
    for (int i = 0; i < samples; ++i) launch(), times.push_back(ms);
    return times;
  }
  StringMap environment() const override { return {}; }
  StringMap conditions() override { return {}; }
  void* stream() override { return nullptr; }
  bool healthy() override { return true; }
  std::size_t free_bytes() override { return 0; }
  Buffer allocate(std::size_t) override { return {}; }
  void fill_bytes(void*, std::size_t, std::uint8_t) override {}
  void fill_random(void*, std::int64_t, const Fill&) override {}
  void read(void*, const void*, std::size_t) override {}

  double ms = 0;
};

TEST(Sampler, ReportsDeviceTimeWithoutTheWarmUp) {
  ScriptedClock device;
  int launches = 0;
  const auto samples = sample_times(
      device, [&] { device.ms = ++launches <= 3 ? 0.2 : 0.125; }, std::chrono::hours(1));
  EXPECT_EQ(samples.size(), 7);
  EXPECT_THAT(samples, Each(DoubleNear(0.125, 1e-12)));
}

TEST(Sampler, AFailedLaunchComesThroughAndSamplingWorksAfterwards) {
  ScriptedClock device;
  int launches = 0;
  const auto launch = [&] {
    device.ms = 5;
    if (++launches == 4) throw Failure(Status::error, "launch failed");
  };
  EXPECT_THROW(sample_times(device, launch, std::chrono::hours(1)), Failure);
  EXPECT_EQ(sample_times(device, launch, std::chrono::hours(1)).size(), 7);
}

}  // namespace
}  // namespace convwatch::agent
