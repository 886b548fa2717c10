#include "server/api/gateway.h"

#include <fmt/core.h>
#include <strings.h>

#include <cmath>

#include "server/api/tokens.h"
#include "server/http/browser_guard.h"
#include "server/support/log.h"

namespace convwatch::server {
namespace {

constexpr Metrics::Name kRequests{"convwatch_http_requests_total", "Requests answered."};
constexpr Metrics::Name kDuration{"convwatch_http_request_duration_seconds",
                                  "Time from a request's first byte to its answer's last."};
constexpr auto kLookUpPatience = std::chrono::seconds(30);

std::string_view bearer_token(const std::string& authorization) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::size_t start = authorization.find_first_not_of(' ', kScheme.size());
  if (strncasecmp(authorization.c_str(), kScheme.data(), kScheme.size()) != 0 || start == std::string::npos) {
    throw HttpError(401, "Authorization: expected 'Bearer TOKEN'");
  }
  return std::string_view(authorization).substr(start);
}

LogLevel level_for(Method method, int status) {
  if (status >= 500) return LogLevel::warning;
  return status >= 400 || method != Method::get ? LogLevel::info : LogLevel::debug;
}

}  // namespace

Gateway::Gateway(Services& services, ServerAddresses addresses)
    : services_(services), addresses_(std::move(addresses)) {
  add_all_routes(router_, services_);
}

const Route& Gateway::route(Request& request) {
  if (!services_.access.tokens) refuse_foreign_pages(request, addresses_.public_url);
  request.base_url = base_url(request.headers.host);
  if (const Route* route = router_.match(request)) return *route;
  const std::string methods = router_.allowed_methods(request.path);
  if (methods.empty()) throw HttpError(404, "there is no such route; /api/v1/openapi.json lists them");
  throw HttpError(405, fmt::format("this route takes {}, not {}", methods, name_of(request.method)));
}

std::string Gateway::base_url(const std::string& host) const {
  if (!addresses_.public_url.empty()) return addresses_.public_url;
  const bool plain =
      host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:[]") == std::string::npos;
  if (host.empty() || !plain) return addresses_.own;
  return (addresses_.own.starts_with("https") ? "https://" : "http://") + host;
}

Caller Gateway::identify(const std::string& authorization) const {
  const AccessPolicy& access = services_.access;
  if (!access.tokens) return {.roles = {Role::admin}};
  if (authorization.empty()) return access.private_reads ? Caller{} : Caller{.roles = {Role::read}};
  const std::string_view token = bearer_token(authorization);
  const auto db = services_.pool.acquire();
  db->set_patience(kLookUpPatience);
  if (auto caller = find_caller(*db, token)) return std::move(*caller);
  throw HttpError(401, "Authorization: the token is unknown or revoked");
}

void Gateway::authorize(const Route& route, Request& request) {
  if (!route.blocks) return;
  if (!open_) throw HttpError(503, "the server is waiting for its database");
  Caller& caller = request.caller = identify(request.headers.authorization);
  if (!caller.has(route.role)) {
    if (request.headers.authorization.empty()) {
      throw HttpError(
          401, fmt::format("Authorization: this needs a bearer token with the role {}", name_of(route.role)));
    }
    throw HttpError(403, fmt::format("Authorization: the token lacks the role {}", name_of(route.role)));
  }
  // A token must not see less than a stranger.
  if (route.role == Role::read && !services_.access.private_reads) caller.targets.clear();
}

Response Gateway::explain(const Request& request, const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const HttpError& error) {
    Response response = problem_response(error.status(), error.what());
    if (error.status() == 405) response.headers.emplace_back("Allow", router_.allowed_methods(request.path));
    return response;
  } catch (const LimitError& error) {
    return problem_response(413, error.what());
  } catch (const InputError& error) {
    return problem_response(400, error.what());
  } catch (const db::Unavailable& error) {
    log(LogLevel::warning, "database unavailable", {{"error", error.what()}});
    return problem_response(503, "the database is unavailable");
  } catch (const std::bad_alloc&) {
    return problem_response(503, "the server is out of memory");
  } catch (const std::exception& error) {
    log(LogLevel::error, "request failed", {{"path", request.path}, {"error", error.what()}});
    return problem_response(500, "the server failed; its log has the cause");
  }
}

void Gateway::record(const Route* route, const Request& request, const Response& response,
                     std::string_view client, std::chrono::duration<double> elapsed) {
  const std::string method(name_of(request.method));
  const std::string pattern = route != nullptr ? route->pattern : "none";
  Metrics::Labels labels{{"method", method}, {"route", pattern}};
  services_.metrics.observe_seconds(kDuration, labels, elapsed.count());
  labels["status"] = std::to_string(response.status);
  services_.metrics.count(kRequests, labels);
  // Neither the query nor a header is logged: that is where secrets travel.
  log(level_for(request.method, response.status), "request",
      {{"method", method},
       {"route", pattern},
       {"status", response.status},
       {"ms", std::round(elapsed.count() * 1e5) / 100},
       {"bytes", response.body.size()},
       {"caller", request.caller.name},
       {"client", client}});
}

}  // namespace convwatch::server
