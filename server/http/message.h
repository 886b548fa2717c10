#pragma once

#include <any>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/http/caller.h"
#include "server/http/query.h"

// What handlers take and give. They may throw: HttpError gives its status, InputError 400, LimitError 413,
// db::Unavailable 503 with Retry-After, and anything else 500. Each is sent as application/problem+json.
// A handler of a request with a body may also throw Busy, and is then called again.
namespace convwatch::server {

enum class Method { get, post, put, patch, del };

constexpr auto names_of(Method) {
  return std::array{"GET", "POST", "PUT", "PATCH", "DELETE"};
}

class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& detail) : std::runtime_error(detail), status_(status) {}

  int status() const { return status_; }

 private:
  int status_;
};

// The request headers that anything above the transport looks at; empty where absent.
struct RequestHeaders {
  std::string authorization;
  std::string host;
  std::string origin;
  std::string sec_fetch_site;
  std::string accept_encoding;
  std::string if_match;
  std::string if_none_match;
};

struct Request {
  Method method = Method::get;
  std::string path;  // as sent, without the query
  Query query;
  NameValues path_values;  // of the route's {placeholders}
  RequestHeaders headers;
  std::string body;  // already unzipped, with 64 bytes of spare capacity; move it out
  std::any kept;     // what a handler that throws Busy has made of the body, for its next try
  Caller caller;
  std::string base_url;  // where users reach this server, without a final slash: "https://cw.example.org"

  // The decoded value of {name} in the route: valid UTF-8 without NUL.
  const std::string& path_value(std::string_view name) const;

  // The same as a positive integer. Throws HttpError 404 if it is not one.
  std::int64_t path_id(std::string_view name = "id") const;
};

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  NameValues headers;
};

Response json_response(std::string json, int status = 200);

// A download; characters of `file_name` other than letters, digits, '.', '_' and '-' become '_'.
Response csv_response(std::string csv, std::string_view file_name);

Response problem_response(int status, std::string_view detail);

}  // namespace convwatch::server
