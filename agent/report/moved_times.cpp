#include "agent/report/moved_times.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "agent/report/cells.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

constexpr double kMoved = 1.05;
constexpr std::size_t kMostEachWay = 10;

struct Time {
  const Run* run = nullptr;
  const Result* result = nullptr;
  double ms = 0;
  double baseline_ms = 0;

  double ratio() const { return ms / baseline_ms; }
  bool is_slower() const { return ratio() > kMoved; }
  bool is_faster() const { return ratio() < 1 / kMoved; }
};

std::vector<Time> times_of(const JudgedRun& judged) {
  std::vector<Time> times;
  for (std::size_t i = 0; i < judged.run.results.size(); ++i) {
    const Result& result = judged.run.results[i];
    if (const std::optional<double> baseline = baseline_of(judged, i))
      times.push_back({&judged.run, &result, median(result.time_ms), *baseline});
  }
  return times;
}

}  // namespace

std::optional<StepAgainstBaseline> step_against_baseline(const JudgedRun& judged) {
  StepAgainstBaseline step;
  for (const Time& time : times_of(judged)) {
    step.ms += static_cast<double>(time.result->count) * time.ms;
    step.baseline_ms += static_cast<double>(time.result->count) * time.baseline_ms;
  }
  return step.baseline_ms > 0 ? std::optional(step) : std::nullopt;
}

void report_step_against_baseline(Page& page, const JudgedRun& judged) {
  const std::optional<StepAgainstBaseline> step = step_against_baseline(judged);
  if (!step) return;
  const std::vector<Time> times = times_of(judged);
  page.item(fmt::format("Against it: {} to {} a step ({:.3f}x). Over 5% slower: {}. Over 5% faster: {}.",
                        format_ms(step->baseline_ms), format_ms(step->ms), step->ms / step->baseline_ms,
                        std::ranges::count_if(times, &Time::is_slower),
                        std::ranges::count_if(times, &Time::is_faster)));
}

void report_moved_times(Page& page, std::span<const JudgedRun> runs) {
  std::vector<Time> moved;
  std::set<std::string_view> seen;
  for (const JudgedRun& judged : runs) {
    for (const Time& time : times_of(judged)) {
      if ((time.is_slower() || time.is_faster()) && seen.insert(time.result->problem).second)
        moved.push_back(time);
    }
  }
  std::ranges::stable_sort(moved, std::greater(), &Time::ratio);
  constexpr auto kRight = Table::Align::right;
  Table table{{{"layer"}, {"in suite"}, {"time", kRight}, {"baseline", kRight}, {"ratio", kRight}}};
  for (std::size_t i = 0; i < moved.size(); ++i) {
    const Time& time = moved[i];
    if ((time.is_slower() ? i : moved.size() - 1 - i) >= kMostEachWay) continue;
    table.rows.push_back({problem_label(time.result->problem, time.result->layer), time.run->suite,
                          format_ms(time.ms), format_ms(time.baseline_ms), ratio_label(time.ratio())});
  }
  page.table(table);
  if (moved.size() > table.rows.size())
    page.line(
        fmt::format("These moved most, of {} that moved by over 5%.", counted(moved.size(), "problem")));
}

}  // namespace convwatch::agent
