#include "server/api/former_names.h"

#include <fmt/core.h>

#include "protocol/text.h"
#include "server/store/admin/target_names.h"

namespace convwatch::server {
namespace {

std::string name_for(const Caller& caller, db::Connection& db, const std::string& name) {
  const std::string present = present_name(db, name);
  return caller.may_touch(present) ? present : name;
}

}  // namespace

Handler reading_targets(Services& services, Response (*handle)(const Request&, db::Connection&)) {
  return [&services, handle](Request& request) {
    const auto db = services.pool.acquire();
    for (const std::string_view parameter : {"target", "base_target", "head_target"}) {
      if (const auto name = request.query.text(parameter))
        request.query.replace(parameter, name_for(request.caller, *db, *name));
    }
    return handle(request, *db);
  };
}

void refuse_former_name(const Request& request, db::Connection& db, const std::string& name) {
  if (const std::string present = name_for(request.caller, db, name); present != name) {
    throw HttpError(404, fmt::format("target: {} has been renamed to {}; use that name", excerpt(name),
                                     excerpt(present)));
  }
}

}  // namespace convwatch::server
