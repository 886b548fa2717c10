#pragma once

#include <atomic>
#include <string>

#include "server/api/services.h"
#include "server/http/application.h"

namespace convwatch::server {

struct ServerAddresses {
  std::string own;         // what it listens on, as a URL
  std::string public_url;  // --public-url, or empty
};

// Stands between the transport and the handlers: finds the route, decides who may use it, words failures, and
// keeps the request log and metrics.
class Gateway final : public Application {
 public:
  // Adds every route, with its gauges and tasks, to `services`.
  Gateway(Services& services, ServerAddresses addresses);

  // Until this is called, routes that need the database answer 503.
  void open() { open_ = true; }

  const Route& route(Request& request) override;
  void authorize(const Route& route, Request& request) override;
  Response explain(const Request& request, const std::exception_ptr& failure) override;
  void record(const Route* route, const Request& request, const Response& response, std::string_view client,
              std::chrono::duration<double> elapsed) override;

 private:
  std::string base_url(const std::string& host) const;
  Caller identify(const std::string& authorization) const;

  Services& services_;
  ServerAddresses addresses_;
  Router router_;
  std::atomic<bool> open_ = false;
};

}  // namespace convwatch::server
