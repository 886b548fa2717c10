#include "server/tracking/target_analysis.h"

#include "server/store/columns.h"
#include "server/store/findings/checkpoints.h"
#include "server/store/settings/threshold_store.h"

namespace convwatch::server {
namespace {

// A ruling that moves to another finding changes the analysis, which may move it again. That settles in a
// pass or two; the bound only guarantees an end.
constexpr int kMostPasses = 8;

constexpr std::size_t kBytesPerSeries = 3500;  // a detector, and its copy from before the last build

std::vector<FindingRow> findings_changed_from(db::Connection& db, Id target, const BuildKey& first) {
  return select_finding_rows(db,
                             "WHERE f.changed_at = ANY(array(SELECT id FROM builds WHERE target = $1 AND "
                             "(date, label) >= ($2, $3)))",
                             db::Parameters(target, first.date, first.label));
}

// Those of the rows' findings that were open before the builds that changed them, as they were then.
std::vector<FindingUpdate> as_they_were(const Fold& fold, const std::vector<FindingRow>& rows) {
  std::vector<FindingUpdate> updates;
  for (const FindingRow& row : rows) {
    for (Finding& open : fold.open_findings(row.series)) {
      if (open.kind == row.finding.kind && open.first_bad == row.finding.first_bad) {
        updates.push_back({row.series, row.layer, std::move(open)});
      }
    }
  }
  return updates;
}

}  // namespace

TargetAnalysis::TargetAnalysis(db::Connection& db, Id target, std::string name)
    : target_(target), dictionary_(db, target), rules_{.target = std::move(name)} {
  load_decisions(db);
}

void TargetAnalysis::load_decisions(db::Connection& db) {
  rules_.decisions.clear();
  for (const db::Row& row : db.query("SELECT series, kind, first_bad, triage FROM findings"
                                     " WHERE target = $1 AND triage IN ('accepted', 'false_alarm')",
                                     target_)) {
    const auto [series, kind, first_bad, triage] = row.as<Id, std::string_view, BuildId, std::string_view>();
    rules_.decisions[series].push_back(
        {find_enum<FindingKind>(kind).value(), first_bad, find_enum<FindingState>(triage).value()});
  }
}

Ledger TargetAnalysis::update(db::Connection& db, const BuildKey& changed, std::optional<RunEvidence> fresh) {
  rules_.overrides = load_overrides(db);
  Ledger ledger;
  if (fresh && fold_ && fold_->head() < changed) {
    std::vector<RunEvidence> runs;
    runs.push_back(std::move(*fresh));
    std::vector<FindingUpdate> updates;
    step(db, changed, runs, updates);
    runs.clear();
    if (fold_->is_large()) fold_.reset();
    reconcile_findings(db, target_, {}, std::move(updates), ledger);
  } else {
    if (!fresh && changed.id != 0) ledger.builds.insert(changed.id);  // its incidents may have been triaged
    replay(db, changed, std::move(fresh), ledger);
  }
  regroup_incidents(db, target_, ledger);

  for (int pass = 1; pass < kMostPasses && !ledger.redo_from.empty(); ++pass) {
    const BuildKey first = first_build(db, {ledger.redo_from.begin(), ledger.redo_from.end()});
    ledger.redo_from.clear();
    load_decisions(db);
    replay(db, first, std::nullopt, ledger);
    regroup_incidents(db, target_, ledger);
  }
  if (!ledger.withdrawn.empty()) load_decisions(db);
  settle_incidents(db, rules_.target, ledger);
  return ledger;
}

void TargetAnalysis::replay(db::Connection& db, const BuildKey& changed, std::optional<RunEvidence> fresh,
                            Ledger& ledger) {
  const BuildKey first = rewind(db, changed);
  std::vector<FindingRow> stale = findings_changed_from(db, target_, first);
  std::vector<FindingUpdate> updates = as_they_were(*fold_, stale);
  const std::vector<StoredBuild> builds = builds_from(db, target_, first);
  for (const StoredBuild& build : builds) step(db, build.key, gather(db, build, fresh), updates);
  // Even where all later runs are excluded, the fold has to know how far it has come.
  if (builds.empty()) fold_->step(first, {}, rules_, updates);
  if (fold_->is_large()) fold_.reset();
  reconcile_findings(db, target_, std::move(stale), std::move(updates), ledger);
}

// Takes the fold back to before `changed`, or further. Returns the first build that it has not seen.
BuildKey TargetAnalysis::rewind(db::Connection& db, const BuildKey& changed) {
  if (fold_ && fold_->head() == changed) {
    fold_->undo();
    return changed;
  }
  fold_.reset();
  Checkpoint checkpoint = checkpoint_before(db, target_, dictionary_, changed);
  drop_checkpoints_after(db, target_, checkpoint.next);
  fold_ = std::move(checkpoint.fold);
  return checkpoint.next;
}

void TargetAnalysis::step(db::Connection& db, const BuildKey& build, const std::vector<RunEvidence>& runs,
                          std::vector<FindingUpdate>& updates) {
  if (fold_->worth_saving()) save_checkpoint(db, target_, build, *fold_);
  fold_->step(build, runs, rules_, updates);
}

std::vector<RunEvidence> TargetAnalysis::gather(db::Connection& db, const StoredBuild& build,
                                                std::optional<RunEvidence>& fresh) {
  std::vector<RunEvidence> runs;
  runs.reserve(build.runs.size());
  for (const StoredRun& run : build.runs) {
    runs.push_back(fresh && fresh->run == run.id ? *std::exchange(fresh, std::nullopt)
                                                 : read_evidence(db, dictionary_, run));
  }
  return runs;
}

std::vector<FindingUpdate> TargetAnalysis::preview(db::Connection& db, const BuildKey& base, BuildId as,
                                                   const std::vector<RunEvidence>& runs) {
  rules_.overrides = load_overrides(db);
  if (fold_ && !(base < fold_->head())) return fold_->preview(as, runs, rules_);
  Checkpoint past = checkpoint_before(db, target_, dictionary_, base);
  std::optional<RunEvidence> none;
  std::vector<FindingUpdate> ignored;
  for (const StoredBuild& build : builds_from(db, target_, past.next)) {
    if (base < build.key) break;
    past.fold.step(build.key, gather(db, build, none), rules_, ignored);
    ignored.clear();
  }
  return past.fold.preview(as, runs, rules_);
}

std::size_t TargetAnalysis::bytes() const {
  return dictionary_.bytes() + (fold_ ? kBytesPerSeries * dictionary_.series_count() : 0);
}

BuildKey first_build(db::Connection& db, const std::vector<Id>& builds) {
  const db::Rows rows =
      db.query("SELECT id, date, label FROM builds WHERE id = ANY($1) ORDER BY date, label LIMIT 1", builds);
  BuildKey key;
  Columns(rows[0]).into(key.id, key.date, key.label);
  return key;
}

}  // namespace convwatch::server
