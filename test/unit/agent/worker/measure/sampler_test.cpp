#include "agent/worker/measure/sampler.h"

#include <gmock/gmock.h>

#include "agent/worker/measure/calm.h"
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
  StringMap environment() const override { return {{"max_clock_mhz", "1980"}}; }
  StringMap conditions() override { return state; }
  void* stream() override { return nullptr; }
  bool healthy() override { return true; }
  std::size_t free_bytes() override { return 0; }
  Buffer allocate(std::size_t) override { return {}; }
  void fill_bytes(void*, std::size_t, std::uint8_t) override {}
  void fill_random(void*, std::int64_t, const Fill&) override {}
  void read(void*, const void*, std::size_t) override {}
  // The last pace lasts.
  std::optional<double> pace_ms() override {
    if (paces.empty()) return std::nullopt;
    return paces[std::min(paced++, paces.size() - 1)];
  }

  std::vector<double> paces;
  std::size_t paced = 0;
  double ms = 0;
  StringMap state;
};

TEST(Sampler, ReportsDeviceTimeWithoutTheWarmUp) {
  ScriptedClock device;
  int launches = 0;
  const auto samples =
      sample_times({device, [&] { device.ms = ++launches <= 3 ? 0.2 : 0.125; }}, std::chrono::hours(1));
  EXPECT_EQ(samples.size(), 7);
  EXPECT_THAT(samples, Each(DoubleNear(0.125, 1e-12)));
}

TEST(Sampler, OneSampleIsEnoughOfAKernelThatIsNoRival) {
  ScriptedClock device;
  const auto samples = [&](double ms, double hopeless_ms) {
    return sample_times({device, [&] { device.ms = ms; }}, std::chrono::hours(1), hopeless_ms).size();
  };
  EXPECT_EQ(samples(50, 10), 1);
  EXPECT_EQ(samples(1.5, 0.1), 1);
  EXPECT_EQ(samples(5, 10), 7);
  EXPECT_EQ(samples(0.5, 0.1), 1);
}

TEST(Sampler, TheCostOfLaunchingDoesNotMakeAShortKernelHopeless) {
  ScriptedClock device;
  bool is_first = true;
  const auto launch = [&] { device.ms = std::exchange(is_first, false) ? 0.5 : 0.01; };
  EXPECT_THAT(sample_times({device, launch}, std::chrono::hours(1), 0.1),
              testing::AllOf(testing::SizeIs(7), Each(0.01)));
}

// The timing that is kept, when all of these are taken in turn.
Timing kept_of(const std::vector<Timing>& timings) {
  ScriptedClock device;
  std::size_t taken = 0;
  Timing kept = Calm(device).timing([&] {
    device.state = timings.at(taken).conditions;
    return timings[taken++].time_ms;
  });
  EXPECT_EQ(taken, timings.size());
  return kept;
}

TEST(Sampler, SamplesAgainWhereTheDeviceWasDisturbed) {
  const StringMap throttled{{"throttling", "power cap"}, {"clock_mhz", "1500"}};
  const StringMap at_the_cap{{"throttling", "power cap"}, {"clock_mhz", "1965"}};
  const StringMap crowded{{"other_processes", "1"}};
  EXPECT_EQ(kept_of({{{1}}}).time_ms[0], 1);
  EXPECT_EQ(kept_of({{{1}, at_the_cap}}).conditions, at_the_cap);
  const Timing recovered = kept_of({{{1.32}, throttled}, {{1}}});
  EXPECT_EQ(recovered.time_ms[0], 1);
  EXPECT_TRUE(recovered.conditions.empty());
  EXPECT_EQ(kept_of({{{1.01}, throttled}, {{1}, throttled}}).time_ms[0], 1.01);
  const Timing best = kept_of({{{2}, throttled}, {{1.2}, crowded}, {{3}, throttled}});
  EXPECT_EQ(best.time_ms[0], 1.2);
  EXPECT_EQ(best.conditions, crowded);
}

// A card that has been seen at its full clock, a pace of 1.
class Pacing : public testing::Test {
 protected:
  Pacing() { timing_with({1}, {1}); }

  // The pace is read until it is good, and once more after each timing. All of `times_ms` must be taken.
  Timing timing_with(std::vector<double> paces, const std::vector<double>& times_ms) {
    device.paces = std::move(paces);
    device.paced = 0;
    std::size_t taken = 0;
    Timing kept = calm.timing([&] { return std::vector{times_ms.at(taken++)}; });
    EXPECT_EQ(taken, times_ms.size());
    return kept;
  }

  ScriptedClock device;
  Calm calm{device};
};

TEST_F(Pacing, WaitsForTheClockBeforeSampling) {
  EXPECT_TRUE(timing_with({1.32, 1.32, 1.1, 1.007}, {5}).conditions.empty());
  EXPECT_EQ(device.paced, 5);
}

TEST_F(Pacing, SamplesAgainWhereTheClockDroppedThoughTheDriverHasNotNoticed) {
  const Timing kept = timing_with({1, 1.32, 1.32, 1}, {6.6, 5});
  EXPECT_EQ(kept.time_ms[0], 5);
  EXPECT_TRUE(kept.conditions.empty());
}

TEST_F(Pacing, OfSlightlyDisturbedTimingsKeepsTheOneAtTheBestClock) {
  EXPECT_EQ(timing_with({1, 1.028, 1, 1.018, 1, 1.022}, {5.05, 5.1, 5}).time_ms[0], 5.1);
}

TEST_F(Pacing, SaysSoWhereTheKernelItselfLowersTheClock) {
  const Timing kept = timing_with({1, 1.25, 1, 1.25}, {5, 4.95});
  EXPECT_EQ(kept.time_ms[0], 5);
  EXPECT_EQ(kept.conditions.at("throttling"), "the clock was 20% low");
}

TEST_F(Pacing, TrustsTheClockOverTheDriversLateNews) {
  device.state = {{"throttling", "power cap"}, {"clock_mhz", "1500"}};
  EXPECT_EQ(timing_with({1}, {5}).conditions, device.state);
}

TEST_F(Pacing, WaitsOnlyOnceForAClockThatStaysLowAndThenBelievesTheDriver) {
  device.state = {{"throttling", "temperature"}, {"clock_mhz", "1500"}};
  timing_with({1.32}, {6.6, 6.6});
  EXPECT_EQ(timing_with({1.32}, {6.6, 6.6}).conditions, device.state);
  EXPECT_EQ(device.paced, 4);
}

TEST(Sampler, AFailedLaunchComesThroughAndSamplingWorksAfterwards) {
  ScriptedClock device;
  int launches = 0;
  const auto launch = [&] {
    device.ms = 5;
    if (++launches == 4) throw Failure(Status::error, "launch failed");
  };
  EXPECT_THROW(sample_times({device, launch}, std::chrono::hours(1)), Failure);
  EXPECT_EQ(sample_times({device, launch}, std::chrono::hours(1)).size(), 7);
}

}  // namespace
}  // namespace convwatch::agent
