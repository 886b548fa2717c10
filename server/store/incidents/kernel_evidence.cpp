#include "server/store/incidents/kernel_evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "server/detect/builds/timeline.h"
#include "server/store/columns.h"
#include "server/store/runs/kernel_lists.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kMostLayers = 200;

// Of a build's results for the layer, the one most like what the finding reports. A broad slowdown reports
// nothing of a single layer.
constexpr std::string_view kSide = R"(
  CROSS JOIN LATERAL (
    SELECT x.kernel_list, x.code FROM (SELECT id, date FROM builds WHERE id = w.{0}_build OFFSET 0) b
    CROSS JOIN LATERAL (
      SELECT *, coalesce((SELECT code FROM solvers WHERE id = solver), '') AS code FROM results
      WHERE series = w.series AND build_date >= b.date AND build_date < b.date + $2 * interval '1 hour'
        AND kernel_list IS NOT NULL OFFSET 0) x
    WHERE (w.broad OR x.code = w.{0}_code)
      AND (SELECT coalesce(build, branch_build) = b.id AND NOT excluded FROM runs WHERE id = x.run)
    ORDER BY x.status = w.{0}_status DESC, abs(x.time_ms - w.{0}_ms), x.kernel_list LIMIT 1) {0}
  CROSS JOIN LATERAL (SELECT kernels, workspace FROM kernel_lists WHERE id = {0}.kernel_list OFFSET 0) {0}_list)";

constexpr std::string_view kLayers = R"(
  SELECT (SELECT problem FROM series WHERE id = w.series), w.name, good.code = bad.code,
         good_list.kernels, good_list.workspace, bad_list.kernels, bad_list.workspace
  FROM (
    SELECT u.place, l.series, l.name, f.broad, f.last_good AS good_build, f.before_solver_code AS good_code,
      f.before_status AS good_status, f.before_time_ms AS good_ms,
      CASE WHEN f.moved THEN f.now_since ELSE f.first_bad END AS bad_build,
      CASE WHEN f.moved THEN f.now_solver_code ELSE f.after_solver_code END AS bad_code,
      CASE WHEN f.moved THEN f.now_status ELSE f.after_status END AS bad_status,
      CASE WHEN f.moved THEN f.now_time_ms ELSE f.after_time_ms END AS bad_ms
    FROM unnest($1) WITH ORDINALITY u (id, place)
    CROSS JOIN LATERAL (
      SELECT *, kind = 'broad_slowdown' AS broad, fixed_at IS NULL AND now_since IS NOT NULL AS moved FROM findings
      WHERE id = u.id AND kind IN ('slowdown', 'broad_slowdown', 'wrong_result', 'accuracy_loss') OFFSET 0) f
    CROSS JOIN LATERAL (
      SELECT series, name FROM layers WHERE id = f.layer AND NOT f.broad
      UNION ALL
      SELECT series, name FROM layers WHERE f.broad AND holds_on(f.branch, listed, listed_on)
        AND suite = (SELECT suite FROM layers WHERE id = f.layer)
      ) l
    ORDER BY f.broad, u.place, l.series LIMIT $3) w
  {} {}
  ORDER BY w.broad, w.place, w.series)";

KernelRecord read_record(Columns& columns) {
  Result result;
  std::string kernels = columns.text();
  restore_kernel_list(result, std::move(kernels), columns.text());
  return {kernels_of(result), workspace_of(result)};
}

}  // namespace

std::vector<LayerKernels> read_layer_kernels(db::Connection& db, std::span<const std::int64_t> findings) {
  const std::string query = fmt::format(kLayers, fmt::format(kSide, "good"), fmt::format(kSide, "bad"));
  std::vector<LayerKernels> layers;
  std::set<std::string> seen;
  for (const db::Row& row :
       db.query(query, findings.first(std::min(findings.size(), kMostLayers)),
                static_cast<std::int32_t>(kNight.count()), static_cast<std::int64_t>(kMostLayers))) {
    Columns columns(row);
    LayerKernels layer;
    columns.into(layer.problem, layer.layer, layer.same_solver);
    layer.before = read_record(columns);
    layer.after = read_record(columns);
    if (!layer.before.kernels.empty() && !layer.after.kernels.empty() && seen.insert(layer.problem).second)
      layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace convwatch::server
