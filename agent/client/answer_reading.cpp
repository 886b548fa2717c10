#include "agent/client/answer_reading.h"

#include "protocol/input_error.h"
#include "protocol/text.h"

namespace convwatch::agent::api {

void read_answer(const Http& server, const std::string& body, const Read& read) {
  const auto foreign = [&](const std::exception& error) {
    return ServerError(ServerError::Kind::setup,
                       server.url() + " does not answer as a convwatch server: " + one_line(error.what()));
  };
  try {
    read(json::parse(body));
  } catch (const json::exception& error) {
    throw foreign(error);
  } catch (const InputError& error) {
    throw foreign(error);
  }
}

const json* find(const json& object, const char* name) {
  const auto field = object.find(name);
  return field == object.end() || field->is_null() ? nullptr : &*field;
}

std::string text(const json& object, const char* name) {
  const json* field = find(object, name);
  return field != nullptr ? field->get<std::string>() : "";
}

std::size_t count_in(const json& object, const char* name) {
  const json* field = find(object, name);
  return field != nullptr ? field->get<std::size_t>() : 0;
}

void for_each_page(const Http& server, std::string_view path, Query query, const Read& read,
                   const std::function<bool()>& enough) {
  std::string& cursor = query.emplace_back("cursor", "").second;
  do {
    read_answer(server, server.get(path, query), [&](const json& page) {
      read(page);
      cursor = text(page, "next");
    });
  } while (!cursor.empty() && !(enough && enough()));
}

bool is_regression(std::string_view kind) {
  return kind != "speedup" && kind != "solver_change" && kind != "corrected";
}

}  // namespace convwatch::agent::api
