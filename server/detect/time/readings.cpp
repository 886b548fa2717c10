#include "server/detect/time/readings.h"

#include <algorithm>
#include <tuple>

namespace convwatch::server {

void merge_by_card(std::vector<Reading>& runs, const Level* level) {
  if (runs.size() == 1) return;
  std::ranges::sort(runs, {}, [&](const Reading& run) {
    return std::tuple(level != nullptr && !level->on(run.device).familiar, run.device, run.value, run.ms);
  });
  std::size_t cards = 0;
  for (auto first = runs.begin(); first != runs.end() && cards < History::kCards;) {
    const auto end =
        std::find_if(first, runs.end(), [&](const Reading& run) { return run.device != first->device; });
    Reading merged = first[(end - first - 1) / 2];
    merged.runs = static_cast<std::uint8_t>(std::min<std::ptrdiff_t>(end - first, Reading::kMostRuns));
    merged.shared = std::all_of(first, end, [](const Reading& run) { return run.shared; });
    runs[cards++] = merged;
    first = end;
  }
  runs.resize(cards);
}

}  // namespace convwatch::server
