#include "server/store/settings/token_store.h"

namespace convwatch::server {
namespace {

const char* const kColumns = "id, name, roles, targets, created_at, revoked_at IS NOT NULL";

TokenRecord read_token(const db::Row& row) {
  using Names = std::vector<std::string>;
  return {row.get<std::int64_t>(0), row.get<std::string>(1), row.get<Names>(2),
          row.get<Names>(3),        row.get<Timestamp>(4),   row.get<bool>(5)};
}

std::string select_where(std::string_view condition) {
  return std::string("SELECT ").append(kColumns).append(" FROM tokens WHERE ").append(condition);
}

}  // namespace

TokenRecord insert_token(db::Connection& db, const TokenRecord& token, std::string_view digest) {
  const std::string insert =
      "INSERT INTO tokens (name, roles, targets, digest) VALUES ($1, $2, $3, $4) RETURNING ";
  return read_token(
      db.query(insert + kColumns, token.name, token.roles, token.targets, db::Bytes{digest})[0]);
}

std::optional<TokenRecord> find_token(db::Connection& db, std::string_view digest) {
  const db::Rows rows = db.query(select_where("digest = $1 AND revoked_at IS NULL"), db::Bytes{digest});
  return rows.empty() ? std::nullopt : std::optional(read_token(rows[0]));
}

std::vector<TokenRecord> list_tokens(db::Connection& db, std::int64_t after_id, std::int64_t limit) {
  std::vector<TokenRecord> tokens;
  for (const db::Row& row : db.query(select_where("id > $1 ORDER BY id LIMIT $2"), after_id, limit)) {
    tokens.push_back(read_token(row));
  }
  return tokens;
}

bool revoke_token(db::Connection& db, std::int64_t id) {
  return db.query("UPDATE tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1", id).affected() >
         0;
}

}  // namespace convwatch::server
