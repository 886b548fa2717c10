#include <algorithm>

#include "protocol/ops/driver_command.h"
#include "server/api/facts_json.h"
#include "server/api/former_names.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/explain/layer_filter.h"
#include "server/store/views/search_store.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kMostWords = 16;
constexpr std::int64_t kSeriesPerLook = 2'000;  // where the words may pass over most

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words = filter_words(text);
  if (words.size() > kMostWords)
    throw InputError("q: has more than " + std::to_string(kMostWords) + " words");
  return words;
}

std::optional<std::vector<std::string>> problems_of_command(std::string_view text) {
  std::optional<DriverCommand> command;
  try {
    command = parse_driver_command(text);
  } catch (const InputError& error) {
    throw InputError(std::string("q: ") + error.what());
  }
  if (!command) return std::nullopt;
  return std::move(command->problems);
}

struct Found : SeriesMatch {
  LatestResult latest;
};

std::string solver_names(const LatestResult& latest) {
  const Solver now = latest.reading ? latest.reading->solver : Solver{};
  return now.id + ' ' + now.name + ' ' + latest.former.id + ' ' + latest.former.name;
}

// Up to query.limit series that hold all the words. Looking up a latest result is the costly part, so it is
// left out for a series that lacks a word which no solver has either.
std::vector<Found> search(db::Connection& db, SearchQuery query, std::span<const std::string> words,
                          bool with_former) {
  const auto wanted = static_cast<std::size_t>(query.limit);
  const std::vector<std::string> in_no_solver =
      words_not_in(words, words.empty() ? "" : all_solver_names(db));
  std::vector<Found> found;
  for (;; query.limit = kSeriesPerLook) {
    const std::vector<SeriesMatch> listed = list_series(db, query);
    std::vector<const SeriesMatch*> possible;
    std::vector<Id> ids;
    for (const SeriesMatch& series : listed) {
      if (!words_not_in_layer(in_no_solver, series.names, series.problem).empty()) continue;
      possible.push_back(&series);
      ids.push_back(series.id);
    }
    auto next = possible.begin();
    for (LatestResult& latest : read_latest(db, ids, query.branch, with_former)) {
      const SeriesMatch& series = **next++;
      if (words_not_in_layer(words_not_in(words, solver_names(latest)), series.names, series.problem).empty())
        found.push_back({series, std::move(latest)});
      if (found.size() == wanted) return found;
    }
    if (std::ssize(listed) < query.limit) return found;
    query.after = listed.back().id;
  }
}

Response get_search(const Request& request, db::Connection& db) {
  request.query.allow_only({"q", "target", "branch", "problem", "former", "facts", "limit", "cursor"});
  const Page page = read_page(request, 1);
  const std::string text = request.query.text("q").value_or("");
  SearchQuery query{.target = request.query.text("target"),
                    .branch = request.query.text("branch"),
                    .visible = request.caller.like_patterns(),
                    .problems = problems_of_command(text),
                    .after = cursor_id(page).value_or(0),
                    .limit = page.limit + 1};
  const std::vector<std::string> words = words_of(query.problems ? "" : text);
  if (const auto problem = request.query.text("problem")) {
    if (!query.problems) query.problems = std::vector{*problem};
    std::erase_if(*query.problems, [&](const std::string& key) { return key != *problem; });
  }

  std::vector<Found> matches = search(db, query, words, request.query.boolean("former").value_or(false));
  const auto next =
      close_page(matches, page.limit, [](const SeriesMatch& match) { return cursor_of({match.id}); });
  JsonWriter json;
  json.begin_object().key("series").begin_array();
  ProblemList problems(request);
  for (const Found& match : matches) {
    problems.add(match.problem);
    json.begin_object().field("target", match.target).field("problem", match.problem);
    const auto& [layer, reading, former] = match.latest;
    if (!layer.empty()) json.field("layer", layer);
    write_reading(json.key("latest"), reading ? &*reading : nullptr);
    if (!former.id.empty()) write_solver(json.key("former_solver"), former);
    json.end_object();
  }
  return json_response(problems.write(json.end_array()).field("next", next).end_object().take());
}

Response get_problems(const Request& request) {
  request.query.allow_only({"problem"});
  ProblemList problems;
  for (const auto& [name, key] : request.query.values()) problems.add(key);
  JsonWriter json;
  return json_response(problems.write(json.begin_object()).end_object().take());
}

}  // namespace

void add_search_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/problems", Role::read, get_problems);
  router.add(Method::get, "/api/v1/search", Role::read, reading_targets(services, get_search));
}

}  // namespace convwatch::server
