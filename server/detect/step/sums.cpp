#include "server/detect/step/sums.h"

#include <algorithm>
#include <cmath>

namespace convwatch::server {
namespace {

struct Sums {
  double before = 0;
  double after = 0;
  double present = 0;
};

const std::vector<StepRun::Layer>& layers_of(const StepState& state, const Mark& reading) {
  return std::ranges::find(state.runs, reading, &KeptRun::reading)->layers;
}

// 0 if the run lacks the layer.
double time_of(const std::vector<StepRun::Layer>& layers, std::int32_t series) {
  const auto found = std::ranges::lower_bound(layers, series, {}, &StepRun::Layer::series);
  return found != layers.end() && found->series == series ? found->time_ms : 0;
}

// Of the layers whose change up to the present is above `least`, with their present counts.
Sums sums_of(const StepState& state, const TimeFinding& entry, double min_change, double least) {
  const auto& befores = layers_of(state, entry.before);
  const auto& afters = layers_of(state, entry.after);
  const auto is_own = [&](double change, const Mark& reading) {
    return std::abs(change) > min_change &&
           std::abs(change - (reading.value - entry.before.value)) > min_change / 2;
  };
  Sums sums;
  for (const StepRun::Layer& layer : layers_of(state, entry.present)) {
    const double before = time_of(befores, layer.series);
    const double after = time_of(afters, layer.series);
    if (before == 0 || after == 0) continue;
    const double change = std::log(layer.time_ms / before);
    if (change <= least || is_own(change, entry.present) || is_own(std::log(after / before), entry.after))
      continue;
    const auto count = static_cast<double>(layer.count);
    sums.before += count * before;
    sums.after += count * after;
    sums.present += count * layer.time_ms;
  }
  return sums;
}

std::vector<TimeFinding*> entries_of(TimeState& times) {
  std::vector<TimeFinding*> entries;
  entries.reserve(times.slowdowns.size() + 1);
  for (TimeFinding& slowdown : times.slowdowns) entries.push_back(&slowdown);
  if (times.suspect) entries.push_back(&*times.suspect);
  return entries;
}

}  // namespace

void quote_sums(StepState& state, Finding& finding, double min_change) {
  for (TimeFinding* entry : entries_of(state.times)) {
    if (entry->finding.kind != finding.kind || entry->finding.first_bad != finding.first_bad) continue;
    Sums sums = sums_of(state, *entry, min_change, -kNever);
    // A few heavy layers that gained can cancel what the others lost. Then the finding tells of the others.
    if (sums.present <= sums.before || sums.after <= sums.before)
      sums = sums_of(state, *entry, min_change, 0);
    if (sums.before == 0) return;  // no layer is left of the old list, so the whole runs' times stand
    finding.before.time_ms = sums.before;
    finding.after.time_ms = sums.after;
    finding.ratio = sums.after / sums.before;
    if (finding.now) finding.now->time_ms = sums.present;
    entry->finding = finding;
  }
}

void forget_runs(StepState& state) {
  std::vector<Mark> quotable;
  const History& history = state.times.history;
  for (const Reading& reading : Readings(history.readings).subspan(history.carried))
    quotable.push_back(mark_of(reading));
  for (const TimeFinding* entry : entries_of(state.times))
    quotable.insert(quotable.end(), {entry->before, entry->after, entry->present});
  std::erase_if(state.runs,
                [&](const KeptRun& run) { return std::ranges::count(quotable, run.reading) == 0; });
}

}  // namespace convwatch::server
