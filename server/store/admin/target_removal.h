#pragma once

#include <string_view>
#include <vector>

#include "server/store/ids.h"

// A target is deleted in two steps: it loses its name at once, and then its rows, a batch at a time.
namespace convwatch::server {

// Needs its lock. From then on no view shows it, no message tells of it, and nobody can lock it.
void hide_target(db::Connection& db, Id target);

std::vector<Id> hidden_targets(db::Connection& db);

// Removes a batch in a transaction of its own. False if another server is at it, or nothing is left.
bool remove_rows_of_target(db::Connection& db, Id target);

// Frees a run's id that a hidden target still holds.
void release_run_id(db::Connection& db, std::string_view uid);

}  // namespace convwatch::server
