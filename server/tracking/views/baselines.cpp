#include "server/tracking/views/baselines.h"

#include "server/store/findings/finding_rows.h"
#include "server/store/settings/threshold_store.h"
#include "server/store/views/history_store.h"
#include "server/tracking/replay.h"

namespace convwatch::server {

Baselines read_baselines(db::Connection& db, const std::string& target, const std::string& branch,
                         const std::string& problem) {
  const db::Transaction snapshot(db, db::Transaction::Mode::snapshot);
  const std::optional<SeriesKey> key = find_series(db, target, problem);
  if (!key) return {};
  TargetMemory memory(db, {key->target, branch});
  if (memory.timeline.builds().empty()) return {};
  memory.dictionary.load(db, {&key->series, 1});
  const std::vector<BuildId> dismissed = dismissed_slowdowns(db, branch, {&key->series, 1})[key->series];

  Baselines baselines;
  const auto observe = [&](Id /*series*/, const BuildRuns& build, const Fold& before) {
    const std::optional<double> baseline = before.baseline_ms(dismissed);
    if (!baseline) return;
    for (const Id run : build.runs) baselines.by_run.emplace(run, *baseline);
  };
  const Replay replayed =
      replay(db, memory, {target, load_overrides(db)}, {&key->series, 1}, {.observe = observe});
  baselines.next = replayed.tracks.front().now().baseline_ms(dismissed);
  return baselines;
}

void add_baselines(db::Connection& db, const std::string& target, const Line& line,
                   std::span<const Night> nights, std::span<HeatmapRow> rows) {
  if (rows.empty()) return;
  TargetMemory memory(db, line);
  std::vector<Id> series;
  std::unordered_map<Id, HeatmapRow*> row_of;
  for (HeatmapRow& row : rows) {
    series.push_back(row.series);
    row_of[row.series] = &row;
  }
  std::unordered_map<Id, std::vector<std::size_t>> columns_of;  // by build
  for (std::size_t i = 0; i < nights.size(); ++i) columns_of[nights[i].build_id].push_back(i);
  auto dismissed = dismissed_slowdowns(db, line.branch, series);

  const auto observe = [&](Id id, const BuildRuns& build, const Fold& before) {
    for (const std::size_t column : columns_of[build.id])
      row_of.at(id)->cells[column].baseline_ms = before.baseline_ms(dismissed[id]);
  };
  const ReplayPlan plan{
      .from = nights.front().date - kNight,
      .last = memory.timeline.last_before(memory.timeline.first_from(nights.back().date + kNight)),
      .observe = observe};
  const TargetThresholds thresholds{target, load_overrides(db)};
  for (const std::vector<Id>& batch : replay_batches(db, memory, series, plan.from))
    replay(db, memory, thresholds, batch, plan);
}

}  // namespace convwatch::server
