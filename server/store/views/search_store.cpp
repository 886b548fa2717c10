#include "server/store/views/search_store.h"

#include "server/detect/step_series.h"
#include "server/store/columns.h"
#include "server/store/sql_builder.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kLatest = R"(
  LEFT JOIN LATERAL (
    SELECT x.layer, x.time_ms, x.status, x.solver, x.metric, x.error FROM results x
    WHERE x.series = s.id AND (SELECT build IS NOT NULL AND NOT excluded FROM runs WHERE id = x.run)
    ORDER BY x.build_date DESC, x.run DESC LIMIT 1) x ON true
  LEFT JOIN LATERAL (SELECT code, name, config FROM solvers WHERE id = x.solver OFFSET 0) v ON true)";

// True unless a word of the parameter is in neither `text` nor a name of the layer.
std::string holds_all(std::string_view text) {
  return R"(AND NOT EXISTS (SELECT FROM unnest(?) w (word) WHERE strpos(lower()" + std::string(text) +
         R"( COLLATE "C"), word) = 0
            AND NOT EXISTS (SELECT FROM layers WHERE series = s.id AND strpos(lower(name), word) > 0 OFFSET 0)))";
}

std::vector<std::string> lowered(std::vector<std::string> words) {
  for (std::string& word : words) {
    for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return words;
}

// These can rule a series out before its latest result is looked up, which is the costly part.
std::vector<std::string> words_in_no_solver(db::Connection& db, const std::vector<std::string>& words) {
  constexpr std::string_view kWords = R"(
    SELECT array(SELECT word FROM unnest($1) w (word) WHERE NOT EXISTS (
      SELECT FROM solvers WHERE strpos(lower((code || ' ' || name) COLLATE "C"), word) > 0)))";
  return words.empty() ? words : db.query(kWords, words).value<std::vector<std::string>>();
}

}  // namespace

std::vector<SeriesMatch> search_series(db::Connection& db, const SearchQuery& query) {
  const std::vector<std::string> words = lowered(query.words);
  SqlBuilder sql(R"(
    SELECT s.id, (SELECT name FROM targets WHERE id = s.target), s.problem,
           (SELECT name FROM layers WHERE series = s.id ORDER BY name = '', id = x.layer DESC, id DESC LIMIT 1),
           x.status, x.time_ms, v.code, v.name, v.config, x.metric, x.error
    FROM (SELECT * FROM series s)");
  sql.add("WHERE s.id > ? AND s.target = ANY(array(SELECT id FROM targets WHERE name LIKE ANY(?)",
          query.after, query.visible)
      .add_if("AND name = ?", query.target)
      .add(")) AND NOT starts_with(s.problem, ?)", kStepPrefix)
      .add_if("AND s.problem = ANY(?)", query.problems)
      .add(holds_all("s.problem"), words_in_no_solver(db, words))
      .add("ORDER BY s.id OFFSET 0) s")
      .add(kLatest)
      .add("WHERE true")
      .add(holds_all("concat_ws(' ', s.problem, v.code, v.name)"), words)
      .add("ORDER BY s.id LIMIT ?", query.limit);

  std::vector<SeriesMatch> matches;
  for (const db::Row& row : sql.run(db)) {
    Columns columns(row);
    SeriesMatch& match = matches.emplace_back();
    columns.into(match.id, match.target, match.problem, match.layer);
    const auto status = columns.next<std::optional<std::int16_t>>();
    if (!status) continue;
    match.latest = ResultSummary{.status = static_cast<Status>(*status)};
    columns.into(match.latest->time_ms);
    match.latest->solver = columns.solver();
    match.latest->error = columns.error();
  }
  return matches;
}

}  // namespace convwatch::server
