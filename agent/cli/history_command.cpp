#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "agent/cli/console.h"
#include "agent/cli/publisher.h"
#include "agent/client/api.h"
#include "agent/report/cells.h"
#include "agent/report/page.h"
#include "protocol/ops/facts.h"

namespace convwatch::agent {
namespace {

std::string choose_target(const Http& server, const std::string& given) {
  if (!given.empty()) return given;
  std::vector<std::string> names;
  for (const auto& [name, former] : api::targets(server)) names.push_back(name);
  if (names.size() == 1) return names[0];
  if (names.empty()) throw InputError("the server has no runs yet");
  throw InputError(fmt::format("--target is needed; the server has {}", fmt::join(names, ", ")));
}

Query query_of(const HistoryCommand& command, const std::string& target) {
  const auto date = [](const std::optional<Timestamp>& time) { return time ? format_timestamp(*time) : ""; };
  return {{"target", target},
          {"branch", command.branch},
          {"problem", command.problem},
          {"suite", command.suite},
          {"layer", command.layer},
          {"direction", command.direction ? std::string(name_of(*command.direction)) : ""},
          {"since", date(command.since)},
          {"until", date(command.until)},
          {"last", command.last ? std::to_string(*command.last) : ""}};
}

// A result that several suites share is a point in each of them, and is shown once.
std::vector<HistoryPoint> distinct_points(const Http& server, HistoryCommand command,
                                          const std::string& target) {
  constexpr std::int64_t kMostPoints = 100'000;
  const std::optional<std::int64_t> wanted = command.last;
  for (;; command.last = std::min(*command.last * 8, kMostPoints)) {
    std::vector<HistoryPoint> points = api::history(server, query_of(command, target));
    const bool has_all = !command.last || std::ssize(points) < *command.last || *command.last == kMostPoints;
    std::set<std::tuple<std::string, std::string, std::string, Status, std::optional<double>>> seen;
    std::erase_if(points, [&](const HistoryPoint& point) {
      const auto& [build, date, reading] = point;
      return !seen.emplace(build, date, reading.problem, reading.status, reading.time_ms).second;
    });
    if (wanted && std::ssize(points) >= *wanted) return {points.end() - *wanted, points.end()};
    if (has_all) return points;
  }
}

Table table_of(const std::vector<HistoryPoint>& points) {
  constexpr auto kRight = Table::Align::right;
  constexpr double kBarWidth = 24;
  double slowest = 0;
  for (const HistoryPoint& point : points) slowest = std::max(slowest, point.reading.time_ms.value_or(0));
  Table table{
      {{"date"}, {"build"}, {"time", kRight}, {"change", kRight}, {"solver"}, {"error", kRight}, {""}}};
  std::optional<double> previous;
  for (const auto& [build, date, reading] : points) {
    std::string change;
    std::string bar;
    if (reading.status == Status::ok && reading.time_ms) {
      const double ratio = *reading.time_ms / previous.value_or(*reading.time_ms);
      if (previous) change = change_label(ratio);
      bar.assign(static_cast<std::size_t>(std::ceil(kBarWidth * *reading.time_ms / slowest)), '#');
      previous = reading.time_ms;
    }
    table.rows.push_back({date.substr(0, date.find('T')), build, outcome_label(reading), change,
                          solver_label(reading.solver), error_label(reading.error), bar});
  }
  return table;
}

}  // namespace

Exit execute(const HistoryCommand& command) {
  if (command.problem.empty() && command.layer.empty())
    throw InputError("history needs a problem key or --layer");
  if (!command.problem.empty()) check_problem_key(command.problem);
  const Http server = connect(command.server);
  const std::string target = choose_target(server, command.target);

  std::map<std::string, std::vector<HistoryPoint>> series;
  for (HistoryPoint& point : distinct_points(server, command, target)) {
    series[point.reading.problem.empty() ? command.problem : point.reading.problem].push_back(point);
  }
  if (series.empty()) {
    throw InputError(fmt::format("target {} has no such history of {}", excerpt(target),
                                 excerpt(command.problem.empty() ? command.layer : command.problem)));
  }
  Page page(Markup::text);
  for (const auto& [problem, points] : series) {
    page.heading(fmt::format("{} on {}", problem, target));
    page.table(table_of(points));
  }
  print(page.str());
  return Exit::pass;
}

}  // namespace convwatch::agent
