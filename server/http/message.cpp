#include "server/http/message.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "server/http/http1.h"
#include "server/support/json_writer.h"

namespace convwatch::server {

const std::string& Request::path_value(std::string_view name) const {
  for (const auto& [key, value] : path_values) {
    if (key == name) return value;
  }
  throw std::logic_error("the route has no placeholder " + std::string(name));
}

std::int64_t Request::path_id(std::string_view name) const {
  const std::string& text = path_value(name);
  std::int64_t id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  if (error != std::errc{} || end != text.data() + text.size() || id <= 0) {
    throw HttpError(404, std::string(name) + ": " + excerpt(text) + " is not a positive integer");
  }
  return id;
}

Response json_response(std::string json, int status) {
  json += '\n';
  return {status, "application/json", std::move(json)};
}

Response csv_response(std::string csv, std::string_view file_name) {
  std::string name(file_name.substr(0, 200));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  return {200,
          "text/csv; charset=utf-8",
          std::move(csv),
          {{"Content-Disposition", "attachment; filename=\"" + name + '"'}}};
}

Response problem_response(int status, std::string_view detail) {
  JsonWriter json;
  json.begin_object().field("title", reason_phrase(status)).field("status", status).field("detail", detail);
  Response response{status, "application/problem+json", json.end_object().take() + '\n'};
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 503) response.headers.emplace_back("Retry-After", "2");
  return response;
}

}  // namespace convwatch::server
