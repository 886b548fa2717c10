#include <algorithm>
#include <unordered_set>

#include "server/tracking/finding_match.h"
#include "server/tracking/reconcile.h"

namespace convwatch::server {
namespace {

auto identity(const FindingUpdate& update) {
  return std::tuple(update.series, update.finding.kind, update.finding.first_bad);
}

// Also sorts them by identity.
void keep_last_of_each(std::vector<FindingUpdate>& updates) {
  std::ranges::stable_sort(updates, {}, identity);
  std::vector<FindingUpdate> kept;
  for (FindingUpdate& update : updates) {
    if (kept.empty() || identity(kept.back()) != identity(update)) {
      kept.push_back(std::move(update));
    } else if (update.raised) {
      kept.back() = std::move(update);
    } else {
      kept.back().finding = std::move(update.finding);
    }
  }
  updates = std::move(kept);
}

// A finding keeps the layer, and so the suite, under which it was raised, whichever suite sees it later.
void keep_layers(std::vector<FindingUpdate>& updates, const std::vector<FindingRow>& rows) {
  for (const FindingRow& row : rows) {
    if (row.withdrawn) continue;
    const auto key = std::tuple(row.series, row.finding.kind, row.finding.first_bad);
    const auto update = std::ranges::lower_bound(updates, key, {}, identity);
    if (update != updates.end() && identity(*update) == key && !update->raised) update->layer = row.layer;
  }
}

// Adds the rows, stored or withdrawn, that the updates may continue.
void add_related_rows(db::Connection& db, const std::vector<FindingUpdate>& updates,
                      std::vector<FindingRow>& rows) {
  std::vector<Id> series;
  std::vector<std::string_view> kinds;
  std::vector<Id> first_bads;
  for (const FindingUpdate& update : updates) {
    series.push_back(update.series);
    kinds.push_back(name_of(update.finding.kind));
    first_bads.push_back(static_cast<Id>(update.finding.first_bad));
  }
  std::unordered_set<std::int64_t> known;
  for (const FindingRow& row : rows) known.insert(row.id);
  // The subquery keeps this one index probe for each update, however many findings a series has had.
  constexpr std::string_view kSameIdentity = R"(WHERE f.id = ANY(array(
    SELECT (SELECT id FROM findings WHERE (series, kind, first_bad) = (u.series, u.kind, u.first_bad))
    FROM unnest($1, $2, $3) u (series, kind, first_bad))))";
  for (FindingRow& row : select_finding_rows(db, kSameIdentity, db::Parameters(series, kinds, first_bads))) {
    if (!known.contains(row.id)) rows.push_back(std::move(row));
  }
  std::ranges::move(select_withdrawn_rows(db, series), std::back_inserter(rows));
}

BuildRanks rank_builds(db::Connection& db, const std::vector<FindingUpdate>& updates,
                       const std::vector<FindingRow>& rows) {
  std::unordered_set<BuildId> builds;
  const auto add = [&](const Finding& finding) {
    builds.insert(
        {finding.first_bad, finding.raised_at, finding.last_good.value_or(0), finding.fixed_at.value_or(0)});
  };
  for (const FindingUpdate& update : updates) add(update.finding);
  for (const FindingRow& row : rows) {
    add(row.finding);
    builds.insert(row.anchor);
  }
  BuildRanks ranks;
  for (const db::Row& row : db.query("SELECT id FROM builds WHERE id = ANY($1) ORDER BY date, label",
                                     std::vector<Id>(builds.begin(), builds.end()))) {
    ranks.emplace(row.get<Id>(0), ranks.size());
  }
  return ranks;
}

// Collects the differences between rows and updates, and writes them.
class Writer {
 public:
  Writer(db::Connection& db, Id target, Ledger& ledger) : db_(db), target_(target), ledger_(ledger) {}

  void store(FindingUpdate update, const FindingRow* old) {
    if (old != nullptr && !old->withdrawn && old->finding == update.finding && old->layer == update.layer)
      return;
    FindingRow row = old != nullptr ? *old : FindingRow{.id = ids_.next(), .series = update.series};
    if (old != nullptr) (old->withdrawn ? revived_ : replaced_).push_back(row.id);
    if (dismisses(row.triage) && (row.withdrawn || row.finding.first_bad != update.finding.first_bad)) {
      ledger_.redo_from.insert(
          {static_cast<Id>(row.finding.first_bad), static_cast<Id>(update.finding.first_bad)});
    }
    note(row.id, old);
    note_build(update.finding);
    ledger_.withdrawn.erase(row.id);
    row.layer = update.layer;
    row.finding = std::move(update.finding);
    if (!row.triage) row.anchor = row.finding.first_bad;
    written_.push_back(std::move(row));
  }

  void withdraw(const FindingRow& row) {
    note(row.id, &row);
    withdrawn_.push_back(row.id);
  }

  void write() {
    if (!withdrawn_.empty()) move_to_withdrawn();
    if (!replaced_.empty()) db_.query("DELETE FROM findings WHERE id = ANY($1)", replaced_);
    if (!revived_.empty()) db_.query("DELETE FROM withdrawn_findings WHERE id = ANY($1)", revived_);
    if (!written_.empty()) insert_finding_rows(db_, target_, written_);
  }

 private:
  void note(std::int64_t id, const FindingRow* old) {
    const bool stood = old != nullptr && !old->withdrawn;
    ledger_.before.try_emplace(id, stood ? std::optional(old->finding) : std::nullopt);
    if (stood) note_build(old->finding);
  }

  void note_build(const Finding& finding) {
    if (is_regression(finding.kind)) ledger_.builds.insert(static_cast<Id>(finding.first_bad));
  }

  void move_to_withdrawn() {
    for (FindingRecord& record : select_findings(db_, "WHERE f.id = ANY($1)", db::Parameters(withdrawn_))) {
      const std::int64_t id = record.id;
      ledger_.withdrawn.insert_or_assign(id, std::move(record));
    }
    db_.query(
        "WITH gone AS (DELETE FROM findings WHERE id = ANY($1) RETURNING *)"
        " INSERT INTO withdrawn_findings (id, incident, series, kind, triage, first_bad, anchor)"
        " SELECT id, incident, series, kind, triage, first_bad, anchor FROM gone",
        withdrawn_);
  }

  db::Connection& db_;
  Id target_;
  Ledger& ledger_;
  IdSource ids_{db_, "findings"};
  std::vector<FindingRow> written_;
  std::vector<std::int64_t> replaced_;
  std::vector<std::int64_t> revived_;
  std::vector<std::int64_t> withdrawn_;
};

}  // namespace

void reconcile_findings(db::Connection& db, Id target, std::vector<FindingRow> stale,
                        std::vector<FindingUpdate> updates, Ledger& ledger) {
  if (stale.empty() && updates.empty()) return;
  keep_last_of_each(updates);
  std::vector<FindingRow> rows = std::move(stale);
  add_related_rows(db, updates, rows);
  keep_layers(updates, rows);
  const std::vector<const FindingRow*> matches =
      match_findings(updates, rows, rank_builds(db, updates, rows));

  Writer writer(db, target, ledger);
  for (std::size_t i = 0; i < updates.size(); ++i) writer.store(std::move(updates[i]), matches[i]);
  const std::unordered_set<const FindingRow*> continued(matches.begin(), matches.end());
  for (const FindingRow& row : rows) {
    if (!row.withdrawn && !continued.contains(&row)) writer.withdraw(row);
  }
  writer.write();
}

}  // namespace convwatch::server
