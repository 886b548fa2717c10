#pragma once

#include <string>
#include <vector>

#include "server/store/db/connection.h"

namespace convwatch::server::db {

// Applies the migrations that the database lacks, all in one transaction, and returns their file names. Any
// number of servers may call it at once. Throws Error if the database is newer than this program.
std::vector<std::string> migrate(Connection& connection);

// Throws Error if a newer release has migrated the database.
void check_schema(Connection& connection);

// Whether convwatch has never used the database.
bool is_blank(Connection& connection);

}  // namespace convwatch::server::db
