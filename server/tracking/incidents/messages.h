#pragma once

#include <chrono>

#include "server/store/db/connection.h"

namespace convwatch::server {

// Turns the notifications whose night has settled, or that have waited for `wait`, into messages: one for
// each event, worded as things now stand. With a `wait` of zero, each incident gets a message of its own.
// Call it outside a transaction; several servers may do so at once.
void gather_messages(db::Connection& db, std::chrono::seconds wait);

}  // namespace convwatch::server
