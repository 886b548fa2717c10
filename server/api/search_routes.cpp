#include <algorithm>

#include "protocol/ops/driver_command.h"
#include "server/api/facts_json.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/store/views/search_store.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kMostWords = 16;

std::vector<std::string> words_of(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  std::vector<std::string> words;
  for (std::size_t start = text.find_first_not_of(kSpace); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(kSpace, start);
    words.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(kSpace, end);
  }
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

Response get_search(const Request& request, db::Connection& db) {
  request.query.allow_only({"q", "target", "problem", "facts", "limit", "cursor"});
  const Page page = read_page(request, 1);
  const std::string text = request.query.text("q").value_or("");
  SearchQuery query{.target = request.query.text("target"),
                    .visible = request.caller.like_patterns(),
                    .problems = problems_of_command(text),
                    .after = cursor_id(page).value_or(0),
                    .limit = page.limit + 1};
  if (!query.problems) query.words = words_of(text);
  if (const auto problem = request.query.text("problem")) {
    if (!query.problems) query.problems = std::vector{*problem};
    std::erase_if(*query.problems, [&](const std::string& key) { return key != *problem; });
  }

  std::vector<SeriesMatch> matches = search_series(db, query);
  const auto next =
      close_page(matches, page.limit, [](const SeriesMatch& match) { return cursor_of({match.id}); });
  JsonWriter json;
  json.begin_object().key("series").begin_array();
  ProblemList problems(request);
  for (const SeriesMatch& match : matches) {
    problems.add(match.problem);
    json.begin_object().field("target", match.target).field("problem", match.problem);
    if (!match.layer.empty()) json.field("layer", match.layer);
    write_reading(json.key("latest"), match.latest ? &*match.latest : nullptr);
    json.end_object();
  }
  return json_response(problems.write(json.end_array()).field("next", next).end_object().take());
}

}  // namespace

void add_search_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/search", Role::read, with_database(services, get_search));
}

}  // namespace convwatch::server
