#include "server/tracking/branch_judgement.h"

#include <limits>

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr BuildId kBranchBuild = std::numeric_limits<Id>::max();

// Commits match where one abbreviates the other.
constexpr std::string_view kNamedBase = R"(
  SELECT build, build_date, build_label FROM runs
  WHERE target = $1 AND build IS NOT NULL AND NOT excluded
    AND ($2 IN (build_label, build_commit) OR least(length($2), length(build_commit)) >= 7
         AND (starts_with(build_commit, $2) OR starts_with($2, build_commit)))
  ORDER BY build_date DESC, build_label DESC LIMIT 1)";

constexpr std::string_view kBaseByDate = R"(
  SELECT id, date, label FROM builds WHERE target = $1 AND date <= $2 ORDER BY date DESC, label DESC LIMIT 1)";

BuildKey find_base(db::Connection& db, Id target, const Build& build) {
  std::optional<db::Rows> rows;
  if (!build.base.empty()) rows = db.query(kNamedBase, target, build.base);
  if (!rows || rows->empty()) rows = db.query(kBaseByDate, target, build.date);
  BuildKey base;
  if (!rows->empty()) Columns((*rows)[0]).into(base.id, base.date, base.label);
  return base;
}

// Gives findings that have no row what a row would have.
class Recorder {
 public:
  Recorder(db::Connection& db, const Dictionary& dictionary, const Run& run)
      : db_(db), dictionary_(dictionary), run_(run) {
    builds_[kBranchBuild] = {.date = run.build.date, .label = run.build.label};
  }

  FindingRecord record(FindingUpdate update) {
    const Dictionary::Series& series = dictionary_.series(dictionary_.slot_of(update.series));
    const Dictionary::Layer& layer = series.layer(update.layer);
    FindingRecord record{.id = ids_.next(),
                         .target = run_.target,
                         .series = series.id,
                         .problem = series.problem,
                         .layer = layer.name,
                         .count = layer.count,
                         .state = update.finding.fixed_at ? FindingState::fixed : FindingState::open,
                         .finding = std::move(update.finding)};
    if (record.finding.last_good) record.last_good = build(*record.finding.last_good).label;
    record.first_bad = build(record.finding.first_bad).label;
    record.first_bad_date = build(record.finding.first_bad).date;
    return record;
  }

 private:
  const BuildKey& build(BuildId id) {
    if (!builds_.contains(id)) builds_[id] = first_build(db_, {static_cast<Id>(id)});
    return builds_[id];
  }

  db::Connection& db_;
  const Dictionary& dictionary_;
  const Run& run_;
  IdSource ids_{db_, "findings"};
  std::map<BuildId, BuildKey> builds_;
};

// What began on main is not the branch's doing, unless the branch fixes it.
std::vector<FindingUpdate> of_branch(std::vector<FindingUpdate> updates) {
  std::erase_if(updates, [](const FindingUpdate& update) {
    return update.finding.first_bad != kBranchBuild && !update.finding.fixed_at;
  });
  return updates;
}

// The finding before the branch fixed it; nothing for one that began on the branch.
std::optional<Finding> as_on_main(Finding finding) {
  if (finding.first_bad == kBranchBuild) return std::nullopt;
  finding.fixed_at.reset();
  return finding;
}

}  // namespace

Judgement judge_branch(db::Connection& db, Id target, TargetAnalysis& analysis, const Run& run,
                       RunEvidence evidence) {
  const BuildKey base = find_base(db, target, run.build);
  std::vector<RunEvidence> runs;
  for (const StoredRun& other : branch_runs(db, target, run.branch, run.build)) {
    if (other.id != evidence.run) runs.push_back(read_evidence(db, analysis.dictionary(), other));
  }
  std::map<std::tuple<Id, FindingKind, BuildId>, FindingUpdate> earlier;
  if (!runs.empty()) {
    for (const FindingUpdate& update : of_branch(analysis.preview(db, base, kBranchBuild, runs))) {
      earlier[{update.series, update.finding.kind, update.finding.first_bad}] = update;
    }
  }
  runs.insert(run.partial ? runs.end() : runs.begin(), std::move(evidence));

  Recorder recorder(db, analysis.dictionary(), run);
  Judgement judgement;
  for (FindingUpdate& update : of_branch(analysis.preview(db, base, kBranchBuild, runs))) {
    const auto before = earlier.extract({update.series, update.finding.kind, update.finding.first_bad});
    // A CI job that is started again must fail again, so a complete run answers for the whole build.
    const std::optional<Finding> known =
        before && run.partial ? before.mapped().finding : as_on_main(update.finding);
    judgement.consider(known, recorder.record(std::move(update)), kBranchBuild);
  }
  for (auto& [key, update] : earlier) judgement.consider_withdrawn(recorder.record(std::move(update)));
  return judgement;
}

}  // namespace convwatch::server
