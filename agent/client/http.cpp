#include "agent/client/http.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <array>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>

#include "protocol/gzip.h"
#include "protocol/input_error.h"
#include "protocol/system_ca_file.h"
#include "protocol/text.h"
#include "protocol/version.h"

namespace convwatch::agent {
namespace {

using Kind = ServerError::Kind;
using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using Headers = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;
using Url = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;
using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

constexpr std::size_t kCompressAbove = std::size_t{1} << 20;
constexpr long kConnectSeconds = 10;
constexpr long kSilentSeconds = 300;  // the server is silent while it stores a large run
constexpr std::chrono::seconds kPatienceAfterInterrupt{5};

std::string url_part(const Url& url, CURLUPart part) {
  char* text = nullptr;
  return curl_url_get(url.get(), part, &text, 0) == CURLUE_OK ? CurlText(text, curl_free).get() : "";
}

template <class T>
void set(const Handle& handle, CURLoption option, T value) {
  if (const CURLcode code = curl_easy_setopt(handle.get(), option, value); code != CURLE_OK) {
    throw ServerError(Kind::setup, fmt::format("libcurl: {}", curl_easy_strerror(code)));
  }
}

void add(Headers& headers, const std::string& line) {
  curl_slist* longer = curl_slist_append(headers.get(), line.c_str());
  if (longer == nullptr) throw std::bad_alloc();
  if (!headers) headers.reset(longer);
}

std::size_t collect(char* data, std::size_t, std::size_t size, void* body) {
  static_cast<std::string*>(body)->append(data, size);
  return size;
}

// After Ctrl-C a request gets a few seconds, enough to hand over what was measured.
struct Patience {
  const std::atomic<bool>& interrupted;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  static int is_over(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    const auto& patience = *static_cast<Patience*>(self);
    return static_cast<int>(patience.interrupted &&
                            std::chrono::steady_clock::now() - patience.start > kPatienceAfterInterrupt);
  }
};

[[noreturn]] void throw_transport_error(CURLcode code, const ServerAddress& address, const char* message) {
  const bool system_ca = address.ca_file.empty();
  if (code == CURLE_SSL_CACERT_BADFILE && system_ca) {
    throw ServerError(
        Kind::setup,
        address.url +
            ": cannot read this system's trusted certificates; install ca-certificates, or pass --ca-file");
  }
  const std::string cause =
      fmt::format("{}: {}", address.url, *message != '\0' ? message : curl_easy_strerror(code));
  if (code == CURLE_PEER_FAILED_VERIFICATION) {
    throw ServerError(Kind::setup, system_ca ? cause + " (for a private CA, pass --ca-file)" : cause);
  }
  throw ServerError(code == CURLE_SSL_CACERT_BADFILE ? Kind::setup : Kind::passing, cause);
}

[[noreturn]] void throw_http_error(const Handle& handle, const std::string& url, long status,
                                   const std::string& body, bool posted) {
  const auto problem = nlohmann::json::parse(body, nullptr, false);
  const bool has_detail = problem.contains("detail") && problem["detail"].is_string();
  std::string cause =
      fmt::format("{} answered {}: {}", url, status,
                  has_detail ? one_line(problem["detail"].get<std::string>()) : excerpt(body));
  if (status == 401) cause += " (the agent takes its token from CONVWATCH_TOKEN)";
  if (status >= 500 || status == 408 || status == 429) {
    curl_off_t wait = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &wait);
    throw ServerError(Kind::passing, cause, std::chrono::seconds(wait));
  }
  // Only convwatch's own word sets a run aside; a proxy's 400 or 413 is a matter of its settings.
  // A 404 refuses a question, but says of a run only that it went to the wrong address.
  const bool refused = has_detail && (status == 400 || status == 409 || status == 413 || status == 422 ||
                                      (status == 404 && !posted));
  throw ServerError(refused ? Kind::refused : Kind::setup, cause);
}

std::string percent_encoded(const std::string& text) {
  const CurlText escaped(curl_easy_escape(nullptr, text.c_str(), 0), curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

}  // namespace

Http::Http(ServerAddress address, const std::atomic<bool>& interrupted)
    : address_(std::move(address)), interrupted_(interrupted) {
  const Url url(curl_url(), curl_url_cleanup);
  const bool parsed = curl_url_set(url.get(), CURLUPART_URL, address_.url.c_str(), 0) == CURLUE_OK;
  if (!url_part(url, CURLUPART_USER).empty()) {
    throw InputError("--server: the address must not hold credentials; put the token in CONVWATCH_TOKEN");
  }
  const std::string scheme = url_part(url, CURLUPART_SCHEME);
  if (!parsed || (scheme != "http" && scheme != "https") ||
      address_.url.find_first_of("?#") != std::string::npos) {
    throw InputError("--server: " + excerpt(address_.url) +
                     " is not an address such as http://127.0.0.1:8080");
  }
  const std::string host = url_part(url, CURLUPART_HOST);
  loopback_ = host == "localhost" || host == "127.0.0.1" || host == "[::1]";
  address_.url.erase(address_.url.find_last_not_of('/') + 1);

  // A token read from a file usually ends in a line break.
  address_.token.erase(address_.token.find_last_not_of(" \t\r\n") + 1);
  if (one_line(address_.token) != address_.token)
    throw InputError("CONVWATCH_TOKEN holds a control character");
  if (!address_.ca_file.empty() && !std::ifstream(address_.ca_file)) {
    throw InputError("--ca-file: cannot read " + excerpt(address_.ca_file));
  }
}

std::string Http::link(std::string_view path, const std::string& name) const {
  return fmt::format("{}{}{}", url(), path, percent_encoded(name));
}

std::string Http::get(std::string_view path, const Query& query) const {
  std::string target(path);
  char separator = '?';
  for (const auto& [name, value] : query) {
    if (value.empty()) continue;
    target += fmt::format("{}{}={}", std::exchange(separator, '&'), name, percent_encoded(value));
  }
  return send(target, nullptr);
}

std::string Http::post(std::string_view path, std::string_view json) const {
  return send(std::string(path), &json);
}

std::string Http::send(const std::string& target, const std::string_view* json) const {
  const Handle handle(curl_easy_init(), curl_easy_cleanup);
  if (!handle) throw std::bad_alloc();
  Headers headers(nullptr, curl_slist_free_all);
  add(headers, fmt::format("User-Agent: convwatch-agent/{}", version()));
  if (!address_.token.empty()) add(headers, "Authorization: Bearer " + address_.token);

  std::string compressed;
  if (json != nullptr) {
    std::string_view body = *json;
    add(headers, "Content-Type: application/json");
    if (body.size() > kCompressAbove) {
      body = compressed = gzip(body, Compression::fast);
      add(headers, "Content-Encoding: gzip");
    }
    set(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    set(handle, CURLOPT_POSTFIELDS, body.data());
  }

  std::string answer;
  std::array<char, CURL_ERROR_SIZE> message{};
  Patience patience{interrupted_};
  set(handle, CURLOPT_URL, (address_.url + target).c_str());
  set(handle, CURLOPT_HTTPHEADER, headers.get());
  set(handle, CURLOPT_ACCEPT_ENCODING, "");
  set(handle, CURLOPT_WRITEFUNCTION, collect);
  set(handle, CURLOPT_WRITEDATA, &answer);
  set(handle, CURLOPT_ERRORBUFFER, message.data());
  set(handle, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(handle, CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  set(handle, CURLOPT_XFERINFOFUNCTION, Patience::is_over);
  set(handle, CURLOPT_XFERINFODATA, &patience);
  set(handle, CURLOPT_NOPROGRESS, 0L);
  if (loopback_) set(handle, CURLOPT_NOPROXY, "*");
  if (!address_.ca_file.empty()) {
    set(handle, CURLOPT_CAINFO, address_.ca_file.c_str());
    set(handle, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  } else if (const char* bundle = system_ca_file()) {
    set(handle, CURLOPT_CAINFO, bundle);
  }

  if (const CURLcode code = curl_easy_perform(handle.get()); code != CURLE_OK) {
    throw_transport_error(code, address_, message.data());
  }
  long status = 0;
  curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 != 2) throw_http_error(handle, address_.url, status, answer, json != nullptr);
  return answer;
}

}  // namespace convwatch::agent
