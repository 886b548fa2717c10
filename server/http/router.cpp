#include "server/http/router.h"

#include <algorithm>

namespace convwatch::server {
namespace {

// Removes "/segment" from the front of `path`, and returns the segment.
std::string_view take_segment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(segment.size() + 1);
  return segment;
}

// The placeholders' still encoded values, if `path` fits `pattern`.
std::optional<NameValues> fit(std::string_view pattern, std::string_view path) {
  NameValues values;
  while (!pattern.empty() && !path.empty()) {
    const std::string_view expected = take_segment(pattern);
    const std::string_view segment = take_segment(path);
    if (expected.starts_with('{') && !segment.empty()) {
      values.emplace_back(expected.substr(1, expected.size() - 2), segment);
    } else if (expected != segment) {
      return std::nullopt;
    }
  }
  return pattern.empty() && (path.empty() || path == "/") ? std::optional(std::move(values)) : std::nullopt;
}

}  // namespace

void Router::add(Method method, std::string pattern, Role role, Handler handler, BodySize body_size) {
  routes_.push_back({method, std::move(pattern), role, std::move(handler), body_size});
}

void Router::add_immediate(std::string pattern, Handler handler) {
  add(Method::get, std::move(pattern), Role::none, std::move(handler));
  routes_.back().blocks = false;
}

void Router::set_fallback(Handler handler) {
  fallback_ = {.pattern = "/*", .role = Role::none, .handler = std::move(handler), .blocks = false};
}

const Route* Router::match(Request& request) const {
  const Route* best = nullptr;
  for (const Route& route : routes_) {
    if (route.method != request.method) continue;
    auto values = fit(route.pattern, request.path);
    if (values && (best == nullptr || values->size() < request.path_values.size())) {
      best = &route;
      request.path_values = std::move(*values);
    }
  }
  for (auto& [name, value] : request.path_values) value = percent_decode(value, name);
  const bool in_api = request.path == "/api" || request.path.starts_with("/api/");
  if (best == nullptr && fallback_.handler && request.method == Method::get && !in_api) return &fallback_;
  return best;
}

std::string Router::allowed_methods(std::string_view path) const {
  std::string methods;
  for (const Route& route : routes_) {
    if (fit(route.pattern, path) && methods.find(name_of(route.method)) == std::string::npos) {
      methods.append(methods.empty() ? "" : ", ").append(name_of(route.method));
    }
  }
  return methods;
}

}  // namespace convwatch::server
