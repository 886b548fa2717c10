#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/http/message.h"

// HTTP/1.1 as bytes, without any I/O.
namespace convwatch::server {

inline constexpr std::size_t kMaxHeadBytes = 32'768;

struct RequestHead {
  std::string method;
  std::string target;
  RequestHeaders headers;
  std::string content_encoding;      // in lower case
  std::uint64_t content_length = 0;  // 0 also where the body comes in chunks
  bool expects_continue = false;
  bool keep_alive = false;
};

// Reads one request from pieces of input. Each call returns how many bytes it used; pass the rest again, with
// more. Throws HttpError on malformed input.
class RequestParser {
 public:
  RequestParser();
  ~RequestParser();

  std::size_t read_head(std::string_view input);
  bool head_done() const;
  RequestHead& head();

  std::size_t read_body(std::string_view input, const std::function<void(std::string_view)>& output);
  bool done() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

// The status line and headers, with those that every answer carries.
std::string format_head(const Response& response, bool keep_alive);

std::string_view reason_phrase(int status);

}  // namespace convwatch::server
