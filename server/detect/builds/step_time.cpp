#include "server/detect/builds/step_time.h"

#include <algorithm>
#include <tuple>

#include "protocol/statistics.h"

namespace convwatch::server {

StepTime::StepTime(std::vector<LayerTime> results) {
  // A partial run may know a problem by its key alone, so the count of a complete one comes first.
  std::ranges::sort(results, {},
                    [](const LayerTime& r) { return std::tuple(r.series, r.partial, -r.count); });
  std::vector<double> times;
  for (auto first = results.begin(); first != results.end();) {
    const auto end =
        std::find_if(first, results.end(), [&](const LayerTime& r) { return r.series != first->series; });
    times.clear();
    bool wrong = false;
    for (auto result = first; result != end; ++result) {
      if (result->status == Status::ok) times.push_back(result->time_ms);
      wrong = wrong || result->status == Status::wrong;
    }
    layers_.push_back({first->series, static_cast<double>(first->count),
                       wrong || times.empty() ? std::nullopt : std::optional(median(times))});
    has_complete_run_ = has_complete_run_ || !first->partial;
    first = end;
  }
}

double StepTime::total_ms() const {
  double total = 0;
  for (const Layer& layer : layers_) total += layer.count * layer.time_ms.value_or(0);
  return total;
}

std::size_t StepTime::failed() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(layers_, [](const Layer& layer) { return !layer.time_ms; }));
}

std::optional<double> StepTime::change_from(const StepTime& before) const {
  double now_ms = 0;
  double before_ms = 0;
  for (const Layer& layer : layers_) {
    const auto earlier = std::ranges::lower_bound(before.layers_, layer.series, {}, &Layer::series);
    if (!layer.time_ms || earlier == before.layers_.end() || earlier->series != layer.series ||
        !earlier->time_ms)
      continue;
    now_ms += layer.count * *layer.time_ms;
    before_ms += layer.count * *earlier->time_ms;
  }
  return before_ms > 0 ? std::optional(now_ms / before_ms - 1) : std::nullopt;
}

bool StepTime::covers(const StepTime& other) const {
  return std::ranges::includes(layers_, other.layers_, {}, &Layer::series, &Layer::series);
}

}  // namespace convwatch::server
