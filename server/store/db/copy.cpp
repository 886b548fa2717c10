#include <libpq-fe.h>

#include "server/store/db/connection.h"

namespace convwatch::server::db {

Copy::Copy(Connection& connection, std::string_view table_and_columns) : connection_(connection) {
  using namespace std::string_view_literals;
  buffer_ = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv;  // signature, flags and an empty extension
  connection_.execute("COPY " + std::string(table_and_columns) + " FROM STDIN (FORMAT binary)");
}

Copy::~Copy() {
  try {
    if (open_ && PQputCopyEnd(connection_.handle_.get(), "abandoned") == 1) connection_.receive();
  } catch (const Error&) {
    // The failure that was asked for.
  }
}

void Copy::flush() {
  if (PQputCopyData(connection_.handle_.get(), buffer_.data(), static_cast<int>(buffer_.size())) != 1) {
    connection_.fail();
  }
  buffer_.clear();
}

void Copy::finish() {
  append_big_endian(buffer_, std::int16_t{-1});
  flush();
  open_ = false;
  if (PQputCopyEnd(connection_.handle_.get(), nullptr) != 1) connection_.fail();
  connection_.receive();
}

}  // namespace convwatch::server::db
