#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/store/db/connection.h"

// Tokens, of which only a digest is kept.
namespace convwatch::server {

struct TokenRecord {
  std::int64_t id = 0;
  std::string name;
  std::vector<std::string> roles;
  std::vector<std::string> targets;  // globs; empty for all
  Timestamp created;
  bool revoked = false;
};

// Stores the name, roles and targets of `token`, and returns the whole record.
TokenRecord insert_token(db::Connection& db, const TokenRecord& token, std::string_view digest);

// Null if there is none, or it is revoked.
std::optional<TokenRecord> find_token(db::Connection& db, std::string_view digest);

// In order of creation, revoked ones included.
std::vector<TokenRecord> list_tokens(db::Connection& db, std::int64_t after_id, std::int64_t limit);

// False if there is no such token. Revoking twice is harmless.
bool revoke_token(db::Connection& db, std::int64_t id);

}  // namespace convwatch::server
