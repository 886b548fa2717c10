#include "server/tracking/reconcile_findings.h"

#include <algorithm>
#include <unordered_set>

#include "server/detect/finding_match.h"
#include "server/detect/ruling.h"
#include "server/store/findings/finding_rows.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kMostWithdrawnTold = 1'000;

constexpr auto identity = [](const auto& entry) {
  return std::tuple(entry.series, entry.finding.kind, entry.finding.first_bad);
};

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
      kept.back().recovered = std::move(update.recovered);
      kept.back().controlled = update.controlled;
    }
  }
  updates = std::move(kept);
}

FindingUpdate* update_of(std::vector<FindingUpdate>& updates, const FindingRow& row) {
  const auto update = std::ranges::lower_bound(updates, identity(row), {}, identity);
  return update != updates.end() && identity(*update) == identity(row) ? &*update : nullptr;
}

// A finding keeps the layer under which it was raised, whichever suite sees it later.
void keep_layers(std::vector<FindingUpdate>& updates, const std::vector<FindingRow>& rows) {
  for (const FindingRow& row : rows) {
    FindingUpdate* update = row.withdrawn ? nullptr : update_of(updates, row);
    if (update != nullptr && !update->raised) update->layer = row.layer;
  }
}

void add_speedups(std::vector<FindingUpdate>& updates, const std::vector<FindingRow>& rows) {
  std::vector<FindingUpdate> speedups;
  for (const FindingRow& row : rows) {
    const FindingUpdate* update = update_of(updates, row);
    if (update == nullptr) continue;
    if (auto speedup = speedup_after(row, *update)) speedups.push_back(std::move(*speedup));
  }
  if (speedups.empty()) return;
  std::ranges::move(speedups, std::back_inserter(updates));
  keep_last_of_each(updates);
}

void add_related_rows(TargetSession& session, const std::vector<FindingUpdate>& updates,
                      std::vector<FindingRow>& rows) {
  std::unordered_set<std::int64_t> known;
  for (const FindingRow& row : rows) known.insert(row.id);
  for (FindingRow& row : rows_related_to(session.db(), session.line().branch, updates)) {
    if (!known.contains(row.id)) rows.push_back(std::move(row));
  }
}

// Whether a finding's change could move it, or others, to another incident.
bool regroups(const Finding& was, const Finding& is) {
  const auto key = [](const Finding& f) {
    return std::tuple(f.first_bad, f.last_good, f.onset, std::string_view(f.before.solver.id),
                      std::string_view(f.after.solver.id), f.fixed_at && !f.confirmed_at);
  };
  return key(was) != key(is);
}

// Collects the differences between rows and updates, and writes them.
class Writer {
 public:
  explicit Writer(TargetSession& session) : session_(session), ledger_(session.ledger()) {}

  void store(FindingUpdate update, const FindingRow* old) {
    const bool stood = old != nullptr && !old->withdrawn;
    if (stood && update.controlled && old->incident) ledger_.incidents.insert(*old->incident);
    if (stood && old->finding == update.finding && old->layer == update.layer && old->rules == kRulesVersion)
      return;
    if (!stood || regroups(old->finding, update.finding)) {
      regroup(update.finding);
      if (stood) regroup(old->finding);
    }
    FindingRow row = old != nullptr ? *old : FindingRow{.id = ids_.next(), .series = update.series};
    if (old == nullptr) inherit_ruling(update, row);
    row.layer = update.layer;
    row.rules = kRulesVersion;
    row.finding = std::move(update.finding);
    review_ruling(row, session_.memory().timeline);
    if (!row.triage) row.anchor = row.finding.first_bad;
    if (row.incident) ledger_.incidents.insert(*row.incident);
    if (row.incident && old->triage && !row.triage) ledger_.lapsed.insert(*row.incident);
    written_.push_back(std::move(row));
  }

  void withdraw(const FindingRow& row) {
    regroup(row.finding);
    if (row.incident) ledger_.incidents.insert(*row.incident);
    withdrawn_.push_back(row.id);
    const bool was_open = is_regression(row.finding.kind) && !row.finding.fixed_at;
    if (was_open && ledger_.withdrawn.size() + told_.size() < kMostWithdrawnTold) told_.push_back(row.id);
  }

  void write() {
    std::ranges::move(findings_with_ids(session_.db(), told_), std::back_inserter(ledger_.withdrawn));
    withdraw_findings(session_.db(), withdrawn_);
    write_finding_rows(session_.db(), session_.line(), written_);
  }

 private:
  // What was ruled on a finding before a branch inherited it holds there too.
  void inherit_ruling(const FindingUpdate& update, FindingRow& row) {
    const Timeline& timeline = session_.memory().timeline;
    if (!timeline.is_inherited(update.finding.first_bad)) return;
    if (ancestors_.empty()) ancestors_ = timeline.ancestors();
    const std::optional<FindingRow> ruled = ruled_row_on(session_.db(), ancestors_, update);
    if (!ruled) return;
    copy_ruling(session_.db(), ruled->id, row.id);
    row.ruling = ruled->ruling;
    row.triage = ruled->triage;
    row.anchor = update.finding.first_bad;
  }

  void regroup(const Finding& finding) {
    if (is_regression(finding.kind)) ledger_.builds.insert(static_cast<Id>(finding.first_bad));
  }

  TargetSession& session_;
  Ledger& ledger_;
  IdSource ids_{session_.db(), "findings"};
  std::vector<std::string> ancestors_;
  std::vector<FindingRow> written_;
  std::vector<std::int64_t> withdrawn_;
  std::vector<std::int64_t> told_;
};

}  // namespace

void reconcile_findings(TargetSession& session, std::vector<FindingRow> stale,
                        std::vector<FindingUpdate> updates, Past past) {
  if (stale.empty() && updates.empty()) return;
  keep_last_of_each(updates);
  std::vector<FindingRow> rows = std::move(stale);
  add_related_rows(session, updates, rows);
  keep_layers(updates, rows);
  add_speedups(updates, rows);
  const std::vector<const FindingRow*> matches = match_findings(updates, rows, session.memory().timeline);

  Writer writer(session);
  for (std::size_t i = 0; i < updates.size(); ++i) {
    const bool is_new = matches[i] == nullptr || matches[i]->withdrawn;
    if (past == Past::keep && is_new && updates[i].finding.fixed_at) continue;
    writer.store(std::move(updates[i]), matches[i]);
  }
  const std::unordered_set<const FindingRow*> continued(matches.begin(), matches.end());
  for (const FindingRow& row : rows) {
    const bool kept = past == Past::keep && (row.finding.fixed_at || dismisses(row.triage));
    if (!row.withdrawn && !kept && !continued.contains(&row)) writer.withdraw(row);
  }
  writer.write();
}

}  // namespace convwatch::server
