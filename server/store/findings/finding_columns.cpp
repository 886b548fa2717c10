#include "server/store/findings/finding_columns.h"

namespace convwatch::server {

Snapshot read_snapshot(Columns& columns) {
  Snapshot snapshot;
  if (const auto status = columns.next<std::optional<std::int16_t>>())
    snapshot.status = static_cast<Status>(*status);
  columns.into(snapshot.time_ms);
  snapshot.solver = columns.solver();
  snapshot.error = columns.error();
  return snapshot;
}

Finding read_finding(Columns& columns) {
  Finding finding;
  finding.kind = columns.named<FindingKind>();
  finding.onset = columns.named<Onset>();
  columns.into(finding.first_bad, finding.last_good, finding.raised_at, finding.confirmed_at,
               finding.fixed_at, finding.changed_at, finding.ratio);
  finding.before = read_snapshot(columns);
  finding.after = read_snapshot(columns);
  columns.into(finding.now_since);
  if (finding.now_since) finding.now = read_snapshot(columns);
  return finding;
}

}  // namespace convwatch::server
