#include "server/store/db/migrate.h"

#include <fmt/core.h>

#include "protocol/embedded_file.h"

namespace convwatch {
std::span<const EmbeddedFile> migration_files();
}

namespace convwatch::server::db {
namespace {

int version_of(const EmbeddedFile& file) {
  return std::stoi(std::string(file.name));
}

void check_encoding(Connection& connection) {
  const auto encoding = connection.query("SELECT current_setting('server_encoding')").value<std::string>();
  if (encoding != "UTF8" && encoding != "SQL_ASCII") {
    throw Error("the database's encoding is " + encoding + "; create it with ENCODING 'UTF8'");
  }
}

}  // namespace

std::vector<std::string> migrate(Connection& connection) {
  check_encoding(connection);
  connection.set_patience(std::chrono::hours(24));
  Transaction transaction(connection);
  connection.execute(R"(
      SET LOCAL statement_timeout = 0;
      SET LOCAL enable_seqscan = on;
      SELECT pg_advisory_xact_lock(1668247158, 1);  -- 'conv'
      CREATE TABLE IF NOT EXISTS schema_migrations (
        version integer PRIMARY KEY,
        name text NOT NULL,
        applied_at timestamptz NOT NULL DEFAULT now()))");
  check_schema(connection);
  std::vector<std::string> applied;
  for (const EmbeddedFile& file : migration_files()) {
    const Rows added = connection.query(
        "INSERT INTO schema_migrations (version, name) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        version_of(file), file.name);
    if (added.affected() == 0) continue;
    try {
      connection.execute(std::string(file.content));
    } catch (const Unavailable&) {
      throw;
    } catch (const Error& error) {
      throw Error(fmt::format("migration {}: {}", file.name, error.what()), error.sqlstate());
    }
    applied.emplace_back(file.name);
  }
  transaction.commit();
  return applied;
}

void check_schema(Connection& connection) {
  const int found = connection.query("SELECT coalesce(max(version), 0) FROM schema_migrations").value<int>();
  const int known = version_of(migration_files().back());
  if (found > known) {
    throw Error(
        fmt::format("the database's schema (version {}) is newer than this server's (version {}): upgrade "
                    "convwatch-server",
                    found, known));
  }
}

bool is_blank(Connection& connection) {
  return connection.query("SELECT to_regclass('schema_migrations') IS NULL").value<bool>();
}

}  // namespace convwatch::server::db
