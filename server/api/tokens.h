#pragma once

#include <optional>
#include <string>

#include "server/http/caller.h"
#include "server/store/settings/token_store.h"

// Tokens, for the admin routes and the command line alike.
namespace convwatch::server {

struct NewToken {
  TokenRecord record;
  std::string secret;  // shown once
};

// Throws InputError unless the name, roles and targets of `wanted` are valid.
void check_token(const TokenRecord& wanted);

// Checks `wanted`, and stores it with a new secret.
NewToken create_token(db::Connection& db, const TokenRecord& wanted);

// Null if the secret is unknown or revoked.
std::optional<Caller> find_caller(db::Connection& db, std::string_view secret);

}  // namespace convwatch::server
