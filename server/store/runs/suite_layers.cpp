#include "server/store/runs/suite_layers.h"

namespace convwatch::server {

std::vector<Id> series_of_runs(db::Connection& db, std::span<const Id> runs) {
  if (runs.empty()) return {};
  return db
      .query("SELECT array(SELECT DISTINCT series FROM results WHERE run = ANY($1) ORDER BY series)", runs)
      .value<std::vector<Id>>();
}

std::vector<Id> list_layers(db::Connection& db, Id suite, std::string_view branch, std::span<const Id> runs,
                            Listing listing) {
  // Set operations, since a join of two large sets may be planned as a loop.
  constexpr std::string_view kList = R"(
    WITH held AS (SELECT layer, series FROM results WHERE run = ANY($2)),
    listed AS (
      SELECT id FROM layers WHERE $3 AND suite = $1 AND holds_on($4, listed, listed_on)
      UNION ALL
      SELECT l.id FROM held, LATERAL (SELECT id FROM layers WHERE series = held.series AND suite + 0 = $1
                                        AND holds_on($4, listed, listed_on) OFFSET 0) l WHERE NOT $3),
    changed AS (
      UPDATE layers SET listed = listed <> ($4 = 'main'), listed_on = CASE
        WHEN $4 = 'main' OR $4 = ANY(listed_on) THEN array_remove(listed_on, $4) ELSE listed_on || $4 END
      WHERE id = ANY(array(
        (SELECT layer FROM held EXCEPT SELECT id FROM listed) UNION ALL (SELECT id FROM listed EXCEPT SELECT layer FROM held)))
      RETURNING series)
    SELECT array(SELECT DISTINCT series FROM changed))";
  return db.query(kList, suite, runs, listing == Listing::whole, branch).value<std::vector<Id>>();
}

}  // namespace convwatch::server
