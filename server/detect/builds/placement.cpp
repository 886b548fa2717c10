#include "server/detect/builds/placement.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

namespace convwatch::server {
namespace {

constexpr std::chrono::minutes kClockSkew{10};

// An old label that keeps running for this many nights is no retest: the library was rolled back, or pinned.
constexpr std::ptrdiff_t kNightsOfAPin = 3;

// The first run of each night.
class Nights {
 public:
  void add(Timestamp date) {
    if (starts_.empty() || date - starts_.back() >= kNight) starts_.push_back(date);
  }

  std::ptrdiff_t count_after(Timestamp date) const {
    return starts_.end() - std::ranges::upper_bound(starts_, date);
  }

 private:
  std::vector<Timestamp> starts_;
};

struct Label {
  std::size_t birth = 0;  // its place among the labels, by their first runs
  Timestamp build_date;   // of its latest build
  Nights nights;
  std::unordered_map<Id, Nights> nights_by_suite;
};

// Takes the runs oldest first.
class Placer {
 public:
  Place place(const LabelledRun& run) {
    Label& label = labels_.try_emplace(run.label, Label{labels_.size(), run.date}).first->second;
    label.nights.add(run.date);
    label.nights_by_suite[run.suite].add(run.date);
    while (!last_runs_.empty() && last_runs_.back().birth <= label.birth) last_runs_.pop_back();

    const bool later_night = run.date - label.build_date >= kNight;
    const bool retest = later_night && !last_runs_.empty() && !is_pinned(label, run.suite);
    if (later_night && !retest) label.build_date = run.date;

    last_runs_.push_back({label.birth, run.date});
    std::size_t& youngest = youngest_by_suite_[run.suite];
    youngest = std::max(youngest, label.birth);
    return {label.build_date, retest};
  }

 private:
  struct LastRun {
    std::size_t birth = 0;
    Timestamp date;
  };

  // The whole target has gone back to the label, or this suite has never left it.
  bool is_pinned(const Label& label, Id suite) {
    return label.nights.count_after(last_runs_.back().date) >= kNightsOfAPin ||
           (youngest_by_suite_[suite] <= label.birth &&
            label.nights_by_suite.at(suite).count_after(kBeforeAnyBuild) >= kNightsOfAPin);
  }

  std::unordered_map<std::string_view, Label> labels_;
  std::unordered_map<Id, std::size_t> youngest_by_suite_;
  std::vector<LastRun> last_runs_;  // of the labels that no younger one has followed, youngest first
};

}  // namespace

Timestamp credible_date(Timestamp stated, Timestamp received) {
  return stated > received + kClockSkew ? received : stated;
}

std::vector<Place> place_runs(std::span<const LabelledRun> runs) {
  std::vector<std::size_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t i) { return std::tuple(runs[i].date, runs[i].label, runs[i].suite); });
  std::vector<Place> places(runs.size());
  Placer placer;
  for (const std::size_t i : order) places[i] = placer.place(runs[i]);
  return places;
}

}  // namespace convwatch::server
