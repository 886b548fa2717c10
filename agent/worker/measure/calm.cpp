#include "agent/worker/measure/calm.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A card near its power cap gives up a step or two of its clock, less than this, and takes long to regain
// them.
constexpr double kSlight = 1.015;
// Two timings closer than this differ by noise.
constexpr double kClear = 1.03;

// For a neighbour to finish, or a card to cool.
constexpr std::array kPauses{20ms, 200ms};
constexpr auto kSlightPatience = 50ms;
constexpr auto kClearPatience = 500ms;
constexpr auto kPoll = 2ms;
// Sampling that lasts longer heats a card by itself, however it began.
constexpr auto kBrief = 50ms;

}  // namespace

double Calm::slowdown() {
  const std::optional<double> ms = device_.pace_ms();
  if (!ms) return 1;
  best_pace_ms_ = std::min(best_pace_ms_, *ms);
  return *ms / best_pace_ms_;
}

void Calm::await_clock() {
  const auto start = Clock::now();
  for (double now = slowdown(); now > kSlight; now = slowdown()) {
    if (Clock::now() - start > (now > kClear ? kClearPatience : kSlightPatience)) {
      // This is the card's clock for now, and the next problem must not wait for a better one.
      best_pace_ms_ *= now;
      if (now > kClear) best_is_unthrottled_ = false;
      return;
    }
    std::this_thread::sleep_for(kPoll);
  }
}

bool Calm::driver_tells_of_low_clock(const StringMap& conditions) const {
  if (!conditions.contains("throttling")) return false;
  const StringMap environment = device_.environment();
  const auto clock = conditions.find("clock_mhz");
  const auto most = environment.find("max_clock_mhz");
  return clock == conditions.end() || most == environment.end() ||
         std::stod(clock->second) * kClear < std::stod(most->second);
}

StringMap Calm::conditions() {
  StringMap found = device_.conditions();
  if (const auto others = found.extract("other_processes")) {
    if (const int strangers = std::stoi(others.mapped()) - own_contexts_; strangers > 0)
      found[others.key()] = std::to_string(strangers);
  }
  return found;
}

Calm::Take Calm::take(const Sample& sample) {
  await_clock();
  const auto start = Clock::now();
  Take taken{.timing = {sample()}, .slowdown = slowdown(), .was_brief = Clock::now() - start < kBrief};
  StringMap& conditions = taken.timing.conditions = this->conditions();
  if (!conditions.contains("throttling")) {
    if (taken.slowdown > kClear) {
      conditions["throttling"] = fmt::format("the clock was {:.0f}% low", 100 - 100 / taken.slowdown);
    } else if (std::isfinite(best_pace_ms_)) {
      best_is_unthrottled_ = true;
    }
  }
  taken.disturbed = conditions.contains("other_users") || conditions.contains("other_processes") ||
                    taken.slowdown > kClear ||
                    (!best_is_unthrottled_ && driver_tells_of_low_clock(conditions));
  return taken;
}

Timing Calm::timing(const Sample& sample) {
  const auto is_good = [](const Take& taken) {
    return !taken.disturbed && (taken.slowdown <= kSlight || !taken.was_brief);
  };
  Take kept = take(sample);
  for (const auto pause : kPauses) {
    if (is_good(kept)) break;
    // Where the clock was seen to drop, take() waits for just as long as it needs.
    std::this_thread::sleep_for(kept.slowdown > kSlight ? kPoll : pause);
    Take again = take(sample);
    if (is_good(again)) return again.timing;
    const double gain = median(kept.timing.time_ms) / median(again.timing.time_ms);
    // The same time twice is the device's steady state: a neighbour that stays, or the kernel's own heat.
    const bool is_steady = kept.disturbed && again.disturbed && gain < kClear && gain > 1 / kClear;
    if (is_steady) break;
    if (gain > kClear || (!again.disturbed && again.slowdown < kept.slowdown)) kept = std::move(again);
  }
  return kept.timing;
}

}  // namespace convwatch::agent
