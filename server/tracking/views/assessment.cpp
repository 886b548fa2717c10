#include "server/tracking/views/assessment.h"

#include <algorithm>
#include <unordered_map>

#include "server/store/findings/run_findings.h"
#include "server/store/runs/run_baselines.h"

namespace convwatch::server {

std::vector<AssessedRun> assess(db::Connection& db, std::vector<RunRecord> records,
                                std::optional<std::span<const Id>> among) {
  if (records.empty()) return {};
  std::vector<AssessedRun> runs;
  runs.reserve(records.size());
  std::vector<const RunRecord*> views;
  std::unordered_map<Id, AssessedRun*> by_id;
  for (RunRecord& record : records) {
    if (!record.baseline) record.baseline = find_baseline(db, record.id);
    AssessedRun& run = runs.emplace_back(AssessedRun{std::move(record)});
    views.push_back(&run);
    by_id.emplace(run.id, &run);
  }
  for (const auto& [id, course] : read_courses(db, views)) {
    if (const auto found = by_id.find(id); found != by_id.end()) {
      AssessedRun& run = *found->second;
      run.verdict = std::max(run.verdict, verdict_of(course, {run.id, run.build_id, run.received}));
    }
  }
  for (const auto& [id, series] : read_standing(db, views, among)) {
    if (const auto found = by_id.find(id); found != by_id.end()) found->second->standing.push_back(series);
  }
  for (AssessedRun& run : runs) {
    std::ranges::sort(run.standing);
    run.standing.erase(std::unique(run.standing.begin(), run.standing.end()), run.standing.end());
  }
  return runs;
}

AssessedRun assess(db::Connection& db, RunRecord run) {
  return std::move(assess(db, std::vector{std::move(run)}).front());
}

}  // namespace convwatch::server
