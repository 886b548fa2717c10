#include "server/tracking/views/baselines.h"

#include "server/store/findings/finding_rows.h"
#include "server/store/settings/threshold_store.h"
#include "server/store/views/history_store.h"
#include "server/tracking/replay.h"

namespace convwatch::server {

Baselines read_baselines(db::Connection& db, const std::string& target, const std::string& problem) {
  const db::Transaction snapshot(db, db::Transaction::Mode::snapshot);
  const std::optional<SeriesKey> key = find_series(db, target, problem);
  if (!key) return {};
  TargetMemory memory(db, key->target);
  if (memory.timeline.builds().empty()) return {};
  memory.dictionary.load(db, {&key->series, 1});
  const std::vector<BuildId> dismissed = dismissed_slowdowns(db, key->series);

  Baselines baselines;
  const auto observe = [&](const BuildRuns& build, const Fold& before) {
    const std::optional<double> baseline = before.baseline_ms(dismissed);
    if (!baseline) return;
    for (const Id run : build.runs) baselines.by_run.emplace(run, *baseline);
  };
  const Replay replayed =
      replay(db, memory, {target, load_overrides(db)}, {&key->series, 1}, {.observe = observe});
  baselines.next = replayed.tracks.front().now().baseline_ms(dismissed);
  return baselines;
}

}  // namespace convwatch::server
