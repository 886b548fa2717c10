#pragma once

#include <stdexcept>
#include <string>

namespace convwatch::server::db {

// PostgreSQL refused a statement, or a column was read as the wrong type.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string sqlstate = {})
      : std::runtime_error(message), sqlstate_(std::move(sqlstate)) {}

  const std::string& sqlstate() const { return sqlstate_; }

 private:
  std::string sqlstate_;
};

// The same work may succeed later: no connection, a restart, a full disk, a deadlock. The server answers 503.
class Unavailable : public Error {
 public:
  using Error::Error;
};

}  // namespace convwatch::server::db
