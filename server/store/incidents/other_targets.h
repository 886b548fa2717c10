#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "server/detect/incident_facts.h"
#include "server/store/db/connection.h"

// Where else an incident's problems run. `visible` holds LIKE patterns of the targets that may be named. The
// affected come first, and then they go by name.
namespace convwatch::server {

// For incidents about numerics, by id, as things stand: a target passes only if its newest results are right.
std::map<std::int64_t, std::vector<OtherTarget>> read_numerics_elsewhere(
    db::Connection& db, std::span<const std::int64_t> incidents, const std::vector<std::string>& visible);

// For any other incident: those that ran its problems around its first bad build.
std::vector<OtherTarget> read_change_elsewhere(db::Connection& db, std::int64_t incident,
                                               const std::vector<std::string>& visible);

}  // namespace convwatch::server
