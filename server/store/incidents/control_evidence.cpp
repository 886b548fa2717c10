#include "server/store/incidents/control_evidence.h"

#include <algorithm>

#include "protocol/run_json.h"
#include "server/detect/builds/timeline.h"
#include "server/detect/time/control.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kMostLayers = 2'000;

// Those of the builds that raised and that decided a finding, or of all since it was raised while it is in
// doubt. For a step time, every result of a run has the same control.
constexpr std::string_view kControls = R"(
  SELECT wanted.place, b.id <> f.raised_at, x.rest
  FROM unnest($1) WITH ORDINALITY wanted (id, place)
  CROSS JOIN LATERAL (SELECT * FROM findings WHERE id = wanted.id AND kind IN ('slowdown', 'broad_slowdown') OFFSET 0) f
  CROSS JOIN LATERAL (
    SELECT id, date FROM builds WHERE id IN (f.raised_at, coalesce(f.confirmed_at, f.fixed_at))
    UNION ALL
    (SELECT id, date FROM builds
     WHERE f.confirmed_at IS NULL AND f.fixed_at IS NULL AND target = f.target AND branch = f.branch
       AND date > (SELECT date FROM builds WHERE id = f.raised_at) ORDER BY date LIMIT $3)) b
  CROSS JOIN LATERAL (
    SELECT x.rest FROM results x CROSS JOIN LATERAL (SELECT * FROM runs WHERE id = x.run OFFSET 0) r
    WHERE f.kind = 'slowdown' AND x.series = f.series AND x.build_date >= b.date
      AND x.build_date < b.date + $2 * interval '1 hour' AND x.rest LIKE '%"control"%'
      AND r.build = b.id AND NOT r.excluded
    UNION ALL
    SELECT x.rest FROM runs r
    CROSS JOIN LATERAL (SELECT rest FROM results WHERE run = r.id AND rest LIKE '%"control"%' ORDER BY position LIMIT 1) x
    WHERE f.kind = 'broad_slowdown' AND r.build = b.id AND NOT r.excluded AND NOT r.partial
      AND r.suite + 0 = (SELECT suite FROM layers WHERE id = f.layer)) x
  ORDER BY 1, 2 DESC, x.rest)";

}  // namespace

void add_controls(db::Connection& db, std::span<const std::int64_t> findings,
                  std::span<AffectedLayer> layers) {
  findings = findings.first(std::min(findings.size(), kMostLayers));
  std::vector<bool> decided(findings.size());
  for (const db::Row& row : db.query(kControls, findings, static_cast<std::int32_t>(kNight.count()),
                                     static_cast<std::int64_t>(kLayerTuning.patience))) {
    const std::size_t index = row.get<std::size_t>(0) - 1;
    const bool later = row.get<bool>(1);
    AffectedLayer& layer = layers[index];
    std::optional<Control> control = control_of(parse_result(row.get<std::string>(2)));
    if (!control || (decided[index] && !later)) continue;
    if (layer.finding.kind == FindingKind::broad_slowdown) {
      if (!control->step) continue;
      control = Control{.layer = *control->step, .pairs = control->pairs, .library = control->library};
    }
    decided[index] = later;
    if (!layer.control || is_surer(control->layer, layer.control->layer)) layer.control = std::move(control);
  }
}

}  // namespace convwatch::server
