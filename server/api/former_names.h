#pragma once

#include "server/api/services.h"

// A renamed target's old name in a request. Under it, an empty list would read as "nothing is open".
namespace convwatch::server {

// For a route that reads: it finds the present names in the query.
Handler reading_targets(Services& services, Response (*handle)(const Request&, db::Connection&));

// For a route that changes the target `name`, since a former name may be meant for something else. Throws a
// 404 that gives the present name.
void refuse_former_name(const Request& request, db::Connection& db, const std::string& name);

}  // namespace convwatch::server
