#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/detect/id.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

// Draws keys for rows that are written by COPY, in few round trips.
class IdSource {
 public:
  IdSource(db::Connection& db, std::string table) : db_(db), table_(std::move(table)) {}

  std::int64_t next();

 private:
  db::Connection& db_;
  std::string table_;
  std::vector<std::int64_t> drawn_;
  std::size_t used_ = 0;
};

}  // namespace convwatch::server
