#include "server/store/incidents/incident_reader.h"

#include <fmt/format.h>

#include <bit>

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kIncidentRows = R"(
  SELECT i.*, t.name AS target_name, b.label, coalesce(b.date, i.opened_at) AS date
  FROM incidents i JOIN targets t ON t.id = i.target LEFT JOIN builds b ON b.id = i.first_bad )";

// The page is chosen first, so that only its incidents' findings are read.
constexpr std::string_view kIncidentPage = R"(
  SELECT i.id, i.target, i.target_name, i.branch, i.summary, i.cost_ms, f.count, f.last_good, i.label,
    CASE WHEN f.is_over THEN f.fixed_in END, CASE WHEN f.is_over THEN f.fixed_date END,
    i.date, i.note, i.ticket, i.withdrawn, i.stale,
    CASE WHEN f.is_over THEN costs.told END, costs.names, costs.costs, s.name, i.cause, coalesce(f.kind, 'missing'), i.state, i.confidence
  FROM ({}{}) i
  LEFT JOIN suites s ON s.id = i.suite
  CROSS JOIN LATERAL (
    SELECT count(*), max(fixed.date) AS fixed_date,
      i.state = 'fixed' OR i.state = 'accepted' AND bool_and(f.fixed_at IS NOT NULL) AS is_over,
      max(f.kind) AS kind,  -- wrong_result above accuracy_loss, slowdown above broad_slowdown
      (array_agg(good.label ORDER BY good.date DESC NULLS LAST, good.label DESC))[1] AS last_good,
      (array_agg(fixed.label ORDER BY fixed.date DESC NULLS LAST, fixed.label DESC))[1] AS fixed_in
    FROM findings f LEFT JOIN builds good ON good.id = f.last_good LEFT JOIN builds fixed ON fixed.id = f.fixed_at
    WHERE f.incident = i.id) f
  CROSS JOIN LATERAL (
    SELECT coalesce(array_agg(u.name ORDER BY c.cost_ms DESC, c.told_ms DESC, u.name), '{{}}') AS names,
           coalesce(array_agg(c.cost_ms ORDER BY c.cost_ms DESC, c.told_ms DESC, u.name), '{{}}') AS costs,
           max(c.told_ms) AS told
    FROM incident_suites c JOIN suites u ON u.id = c.suite WHERE c.incident = i.id) costs
  ORDER BY i.{} DESC, i.id DESC)";

// A WHERE clause and its parameters. Each condition has {} where its value goes.
struct Conditions {
  std::string sql = "WHERE true";
  db::Parameters parameters;

  template <class T>
  std::string placeholder(const T& value) {
    return fmt::format("${}", parameters.add(value));
  }

  template <class... T>
  void add(std::string_view condition, const T&... values) {
    sql += " AND " + fmt::format(fmt::runtime(condition), placeholder(values)...);
  }

  template <class T>
  void add_if(std::string_view condition, const std::optional<T>& value) {
    if (value) add(condition, *value);
  }
};

Conditions target_conditions(const ListFilter& filter, const std::string& column) {
  Conditions where;
  if (filter.target) {
    where.add(column + " = (SELECT id FROM targets WHERE name = {} AND name LIKE ANY({}))", *filter.target,
              filter.visible);
  } else {
    where.add("t.name LIKE ANY({})", filter.visible);
  }
  return where;
}

std::vector<IncidentRecord> select_incidents(db::Connection& db, const Conditions& where,
                                             std::string_view order) {
  std::vector<IncidentRecord> incidents;
  for (const db::Row& row :
       db.query_with(fmt::format(kIncidentPage, kIncidentRows, where.sql, order), where.parameters)) {
    IncidentRecord& i = incidents.emplace_back();
    Columns columns(row);
    columns.into(i.id, i.target_id, i.target, i.branch, i.summary, i.cost_ms, i.finding_count, i.last_good,
                 i.first_bad, i.fixed_in, i.fixed_date, i.date, i.note, i.ticket, i.withdrawn, i.stale);
    std::vector<std::string> suites;
    std::vector<double> costs;
    columns.into(i.former_cost_ms, suites, costs);
    for (std::size_t k = 0; k < suites.size(); ++k) i.suites.push_back({std::move(suites[k]), costs[k]});
    i.suite = columns.text();
    i.cause = parse_enum<Cause>(columns.text(), "cause");
    i.kind = parse_enum<FindingKind>(columns.text(), "kind");
    i.state = parse_enum<FindingState>(columns.text(), "state");
    i.confidence = parse_enum<Confidence>(columns.text(), "confidence");
  }
  return incidents;
}

}  // namespace

IncidentKey key_of(const IncidentRecord& incident, IncidentOrder order) {
  return {order == IncidentOrder::cost ? std::bit_cast<std::int64_t>(incident.cost_ms)
                                       : incident.date.time_since_epoch().count(),
          incident.id};
}

std::vector<IncidentRecord> list_incidents(db::Connection& db, const IncidentFilter& filter,
                                           IncidentOrder order, std::optional<IncidentKey> after) {
  Conditions where = target_conditions(filter, "i.target");
  where.add("NOT i.withdrawn");
  where.add_if("i.branch = {}", filter.branch);
  where.add_if(
      "EXISTS (SELECT FROM incident_suites c JOIN suites u ON u.id = c.suite"
      " WHERE c.incident = i.id AND u.name = {} OFFSET 0)",
      filter.suite);
  where.add_if("coalesce(b.date, i.opened_at) >= {}", filter.since);
  if (!filter.states.empty()) where.add("i.state = ANY({})", filter.states);
  where.add_if("i.confidence = {}", filter.confidence);
  const bool by_cost = order == IncidentOrder::cost;
  if (after && by_cost) {
    where.add("(i.cost_ms, i.id) < ({}, {})", std::bit_cast<double>(after->rank), after->id);
  } else if (after) {
    where.add("(extract(epoch FROM coalesce(b.date, i.opened_at)) * 1000000, i.id) < ({}, {})", after->rank,
              after->id);
  }
  const std::string_view column = by_cost ? "cost_ms" : "date";
  where.sql += fmt::format(" ORDER BY {} DESC, i.id DESC LIMIT {}", column, where.placeholder(filter.limit));
  return select_incidents(db, where, column);
}

std::optional<IncidentRecord> find_incident(db::Connection& db, std::int64_t id) {
  Conditions where;
  where.add("i.id = {} AND t.name IS NOT NULL", id);
  std::vector<IncidentRecord> found = select_incidents(db, where, "id");
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<FindingRecord> list_findings(db::Connection& db, const FindingFilter& filter) {
  Conditions where = target_conditions(filter, "f.target");
  if (!filter.states.empty()) where.add("f.state = ANY({})", filter.states);
  where.add_if("(f.confirmed_at IS NOT NULL) = ({} = 'confirmed')", filter.confidence);
  where.add_if("f.branch = {}", filter.branch);
  where.add_if("f.kind = {}", filter.kind);
  where.add_if("f.series = ANY(array(SELECT id FROM series WHERE problem = {}))", filter.problem);
  where.add_if("f.incident = {}", filter.incident);
  where.add_if("f.id < {}", filter.after);
  where.add_if("f.id = ANY({})", filter.ids);
  where.sql += " ORDER BY f.id DESC LIMIT " + where.placeholder(filter.limit);
  return select_findings(db, where.sql, where.parameters);
}

std::vector<FindingRecord> costliest_findings(db::Connection& db, std::int64_t incident, std::int64_t limit) {
  return select_findings(db, R"(
      WHERE f.incident = $1
      ORDER BY f.state NOT IN ('open', 'acknowledged'), f.fixed_at IS NOT NULL, f.kind DESC,
        CASE WHEN f.kind IN ('slowdown', 'slow_pick', 'broad_slowdown') THEN l.count *
          (coalesce(CASE WHEN f.fixed_at IS NULL THEN f.now_time_ms END, f.after_time_ms) - f.before_time_ms)::numeric
        END DESC, s.problem
      LIMIT $2)",
                         db::Parameters(incident, limit));
}

}  // namespace convwatch::server
