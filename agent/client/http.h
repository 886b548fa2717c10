#pragma once

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace convwatch::agent {

// The server could not be reached, or did not do what it was asked. The agent exits with 3.
class ServerError : public std::runtime_error {
 public:
  enum class Kind {
    passing,  // worth another try soon: no connection, a cut one, a busy server
    setup,    // a person must mend the token, the address or the certificate
    refused,  // the request itself will never be accepted
  };

  ServerError(Kind kind, const std::string& cause, std::chrono::seconds retry_after = {})
      : std::runtime_error(cause), kind_(kind), retry_after_(retry_after) {}
  Kind kind() const { return kind_; }
  std::chrono::seconds retry_after() const { return retry_after_; }

 private:
  Kind kind_;
  std::chrono::seconds retry_after_;
};

struct ServerAddress {
  std::string url;
  std::string token;
  std::string ca_file;  // trusted in place of the system's certificates
};

using Query = std::vector<std::pair<std::string, std::string>>;  // empty values are left out

// HTTP and verified HTTPS to one server. Redirects are not followed, so the token goes nowhere else.
class Http {
 public:
  // Throws InputError for an address, token or CA file that cannot work. A request that stalls is
  // abandoned once `interrupted` is set.
  Http(ServerAddress address, const std::atomic<bool>& interrupted);

  // Without a slash at the end.
  const std::string& url() const { return address_.url; }

  // The address of a page, such as "/runs/" and a run's id.
  std::string link(std::string_view path, const std::string& name) const;

  // Both give the body of a 2xx answer, and throw ServerError for anything else.
  std::string get(std::string_view path, const Query& query = {}) const;
  std::string post(std::string_view path, std::string_view json) const;

 private:
  std::string send(const std::string& target, const std::string_view* json) const;

  ServerAddress address_;
  bool loopback_ = false;
  const std::atomic<bool>& interrupted_;
};

}  // namespace convwatch::agent
