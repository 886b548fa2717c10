#pragma once

#include <chrono>
#include <exception>

#include "server/http/router.h"

namespace convwatch::server {

// What the transport asks of the layer above it, in this order, for each request. Threads share it.
// The first two refuse a request by throwing.
class Application {
 public:
  virtual ~Application() = default;

  // Finds the request's route without blocking.
  virtual const Route& route(Request& request) = 0;

  // Sets request.caller, before any of the body is read. Blocks only for a route that does.
  virtual void authorize(const Route& route, Request& request) = 0;

  // The answer for what was thrown by the above, by a handler or while reading the request.
  virtual Response explain(const Request& request, const std::exception_ptr& failure) = 0;

  // Called after the answer is sent. `route` is null where none was found; `client` is an IP address.
  virtual void record(const Route* route, const Request& request, const Response& response,
                      std::string_view client, std::chrono::duration<double> elapsed) = 0;
};

}  // namespace convwatch::server
