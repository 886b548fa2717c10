#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/store/targets/target_lock.h"

// A target's name and its former ones. A former name may forward to it, for agents that still use that.
namespace convwatch::server {

// By its present name only.
std::optional<Id> target_named(db::Connection& db, std::string_view name);

// The name of the target that `name` forwards to, and otherwise `name`.
std::string present_name(db::Connection& db, const std::string& name);

bool was_named(db::Connection& db, Id target, std::string_view name);

// Keeps others from taking the name until the transaction ends. Throws Busy.
void reserve_name(db::Connection& db, std::string_view name);

// The name must be reserved and free. Tokens and thresholds that cover the target go on doing so.
void change_name(db::Connection& db, const LockedTarget& target, const std::string& name, bool forward);

// Frees all of the target's former names.
void end_forwarding(db::Connection& db, Id target);

}  // namespace convwatch::server
