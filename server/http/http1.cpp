#include "server/http/http1.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <cctype>
#include <ctime>

namespace convwatch::server {
namespace {

namespace http = boost::beast::http;
using Text = boost::beast::string_view;
using ErrorCode = boost::beast::error_code;

constexpr std::string_view kSafetyHeaders =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: same-origin\r\n";

std::string lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string_view http_date() {
  thread_local std::time_t shown = 0;
  thread_local char text[40];
  if (const std::time_t time = std::time(nullptr); time != shown) {
    std::tm parts{};
    std::strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&time, &parts));
    shown = time;
  }
  return text;
}

}  // namespace

class RequestParser::Parser : public http::basic_parser<true> {
 public:
  Parser() {
    header_limit(kMaxHeadBytes);
    body_limit(UINT64_MAX);  // BodyBuffer knows the route's
  }

  // Returns the number of bytes used.
  std::size_t feed(std::string_view input) {
    ErrorCode error;
    const std::size_t used = put(boost::asio::const_buffer(input.data(), input.size()), error);
    const bool waiting = error == http::error::need_more;
    if (!is_header_done()) head_bytes_ += used;
    if (error == http::error::header_limit ||
        (waiting && head_bytes_ + input.size() - used > kMaxHeadBytes)) {
      throw HttpError(431, "the request's address and headers are larger than the limit of 32 KiB");
    }
    if (error && !waiting) throw HttpError(400, "the request is not valid HTTP/1.1: " + error.message());
    if (is_header_done()) head_bytes_ = 0;
    return used;
  }

  RequestHead head;
  std::string transfer_encoding;
  const std::function<void(std::string_view)>* output = nullptr;

 private:
  std::string* place_for(http::field name, Text name_text) {
    switch (name) {
      case http::field::authorization:
        return &head.headers.authorization;
      case http::field::host:
        return &head.headers.host;
      case http::field::origin:
        return &head.headers.origin;
      case http::field::accept_encoding:
        return &head.headers.accept_encoding;
      case http::field::if_match:
        return &head.headers.if_match;
      case http::field::if_none_match:
        return &head.headers.if_none_match;
      case http::field::content_encoding:
        return &head.content_encoding;
      case http::field::transfer_encoding:
        return &transfer_encoding;
      default:
        return boost::beast::iequals(name_text, "Sec-Fetch-Site") ? &head.headers.sec_fetch_site : nullptr;
    }
  }

  void on_request_impl(http::verb, Text method, Text target, int version, ErrorCode&) override {
    head.method = method;
    head.target = target;
    version_ = version;
  }

  void on_field_impl(http::field name, Text name_text, Text value, ErrorCode&) override {
    if (is_header_done()) return;  // a trailer
    if (name == http::field::expect) head.expects_continue = boost::beast::iequals(value, "100-continue");
    // A repeated header is a list, which makes a second Host or Authorization invalid.
    if (std::string* place = place_for(name, name_text))
      place->append(place->empty() ? "" : ", ").append(value);
  }

  // Newer releases of Boost send trailers here, and older ones have nothing to override.
  void on_trailer_field_impl(http::field, Text, Text, ErrorCode&) {}

  void on_header_impl(ErrorCode& error) override {
    if (!transfer_encoding.empty() && lower(transfer_encoding) != "chunked") {
      error = http::error::bad_transfer_encoding;
    }
    head.content_encoding = lower(head.content_encoding);
    head.headers.host = lower(head.headers.host);
    head.content_length = content_length().value_or(0);
    head.keep_alive = version_ >= 11 && keep_alive();
  }

  std::size_t on_body_impl(Text body, ErrorCode&) override {
    (*output)({body.data(), body.size()});
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text body, ErrorCode& error) override {
    return on_body_impl(body, error);
  }

  void on_response_impl(int, Text, int, ErrorCode&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, ErrorCode&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, ErrorCode&) override {}
  void on_finish_impl(ErrorCode&) override {}

  int version_ = 0;
  std::size_t head_bytes_ = 0;
};

RequestParser::RequestParser() : parser_(std::make_unique<Parser>()) {}
RequestParser::~RequestParser() = default;

std::size_t RequestParser::read_head(std::string_view input) {
  return input.empty() ? 0 : parser_->feed(input);
}

bool RequestParser::head_done() const {
  return parser_->is_header_done();
}

RequestHead& RequestParser::head() {
  return parser_->head;
}

std::size_t RequestParser::read_body(std::string_view input,
                                     const std::function<void(std::string_view)>& output) {
  parser_->output = &output;
  parser_->eager(true);
  return input.empty() ? 0 : parser_->feed(input);
}

bool RequestParser::done() const {
  return parser_->is_done();
}

std::string format_head(const Response& response, bool keep_alive) {
  std::string head;
  head.reserve(512);
  const auto add = [&head](std::string_view name, std::string_view value) {
    head.append(name).append(": ").append(one_line(value)).append("\r\n");
  };
  head.append("HTTP/1.1 ").append(std::to_string(response.status)).append(" ");
  head.append(reason_phrase(response.status)).append("\r\n");
  add("Date", http_date());
  if (!response.content_type.empty()) add("Content-Type", response.content_type);
  if (response.status != 204 && response.status != 304)
    add("Content-Length", std::to_string(response.body.size()));
  if (!keep_alive) add("Connection", "close");
  for (const auto& [name, value] : response.headers) add(name, value);
  if (std::ranges::none_of(response.headers,
                           [](const auto& header) { return header.first == "Cache-Control"; })) {
    add("Cache-Control", "no-store");
  }
  return head.append(kSafetyHeaders).append("\r\n");
}

std::string_view reason_phrase(int status) {
  const Text phrase = http::obsolete_reason(http::int_to_status(status));
  return {phrase.data(), phrase.size()};
}

}  // namespace convwatch::server
