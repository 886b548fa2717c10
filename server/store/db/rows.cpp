#include "server/store/db/rows.h"

#include <libpq-fe.h>

#include <cstdlib>

#include "server/store/db/error.h"

namespace convwatch::server::db {

Field Row::field(int column) const {
  const char* data = PQgetvalue(result_, index_, column);
  if (data == nullptr) throw Error("the result has no column " + std::to_string(column));
  const int size = PQgetlength(result_, index_, column);
  const bool null = size == 0 && PQgetisnull(result_, index_, column) != 0;
  return {PQftype(result_, column), data, null ? -1 : size};
}

std::size_t Rows::size() const {
  return PQntuples(result_.get());
}

Row Rows::operator[](std::size_t index) const {
  if (index >= size()) throw Error("the result has no row " + std::to_string(index));
  return {result_.get(), static_cast<int>(index)};
}

std::int64_t Rows::affected() const {
  return std::strtoll(PQcmdTuples(result_.get()), nullptr, 10);
}

void Rows::Clear::operator()(pg_result* result) const {
  PQclear(result);
}

}  // namespace convwatch::server::db
