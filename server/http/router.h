#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/http/message.h"

namespace convwatch::server {

// Runs on a worker thread, beside other handlers, and may block.
using Handler = std::function<Response(Request&)>;

enum class BodySize {
  small,   // up to 1 MiB
  upload,  // up to --max-body, in a queue of their own so that reads never wait behind them
};

struct Route {
  Method method = Method::get;
  std::string pattern;  // such as "/api/v1/runs/{id}"; a placeholder matches one segment
  Role role = Role::admin;
  Handler handler;
  BodySize body_size = BodySize::small;
  bool blocks = true;
};

// Filled before the server starts, and only read afterwards. HEAD is answered as GET.
class Router {
 public:
  void add(Method method, std::string pattern, Role role, Handler handler,
           BodySize body_size = BodySize::small);

  // An open GET route whose handler never blocks. It is answered even while every worker is busy.
  void add_immediate(std::string pattern, Handler handler);

  // Answers GET for paths that no route has, except under /api/.
  void set_fallback(Handler handler);

  // The route for the request's method and path, where a literal segment wins over a placeholder. Fills in
  // request.path_values. Null if there is none.
  const Route* match(Request& request) const;

  // The methods that `path` has routes for, as an Allow header; empty if it has none.
  std::string allowed_methods(std::string_view path) const;

  const std::vector<Route>& routes() const { return routes_; }

 private:
  std::vector<Route> routes_;
  Route fallback_;
};

}  // namespace convwatch::server
