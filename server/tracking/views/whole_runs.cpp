#include "server/tracking/views/whole_runs.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "server/store/runs/shard_store.h"

namespace convwatch::server {
namespace {

void absorb(AssessedRun& whole, const AssessedRun& part) {
  whole.received = std::max(whole.received, part.received);
  whole.result_count += part.result_count;
  whole.total_ms += part.total_ms;
  std::ranges::transform(whole.status_counts, part.status_counts, whole.status_counts.begin(), std::plus());
  whole.verdict = std::max(whole.verdict, part.verdict);
  std::vector<Id> standing;
  std::ranges::set_union(whole.standing, part.standing, std::back_inserter(standing));
  whole.standing = std::move(standing);
  if (whole.baseline && part.baseline) {
    whole.baseline->compared += part.baseline->compared;
    if (!whole.baseline->build) whole.baseline->build = part.baseline->build;
  }
  whole.pick_wrong_candidates += part.pick_wrong_candidates;
  if (!part.pick_ratio) return;
  const double logs = whole.pick_problems * std::log(whole.pick_ratio.value_or(1)) +
                      part.pick_problems * std::log(*part.pick_ratio);
  whole.pick_problems += part.pick_problems;
  whole.pick_ratio = std::exp(logs / whole.pick_problems);
}

}  // namespace

std::vector<AssessedRun> assess_wholes(db::Connection& db, std::vector<RunRecord> runs) {
  std::vector<Id> shards;
  for (const RunRecord& run : runs) {
    if (run.shard) shards.push_back(run.id);
  }
  std::vector<AssessedRun> wholes = assess(db, std::move(runs));
  if (shards.empty()) return wholes;

  const std::map<Id, std::vector<Id>> sets = read_shard_sets(db, shards);
  std::vector<Id> ids;
  for (const auto& [id, set] : sets) ids.insert(ids.end(), set.begin(), set.end());
  std::map<Id, AssessedRun> parts;
  for (const AssessedRun& part : assess(db, runs_with_ids(db, ids))) parts.emplace(part.id, part);
  for (AssessedRun& whole : wholes) {
    const auto set = sets.find(whole.id);
    if (set == sets.end()) continue;
    whole.partial = false;
    for (const Id id : set->second) {
      if (id != whole.id) absorb(whole, parts.at(id));
    }
  }
  return wholes;
}

}  // namespace convwatch::server
