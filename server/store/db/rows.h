#pragma once

#include <memory>
#include <tuple>
#include <utility>

#include "server/store/db/codec.h"

struct pg_result;

namespace convwatch::server::db {

// One row. It, and any string_view or Bytes read from it, is valid as long as its Rows.
class Row {
 public:
  Row(const pg_result* result, int index) : result_(result), index_(index) {}

  Field field(int column) const;

  template <class T>
  T get(int column) const {
    return field(column).as<T>();
  }

  // The leading columns: auto [id, name] = row.as<std::int64_t, std::string>();
  template <class... T>
  std::tuple<T...> as() const {
    return [this]<int... Column>(std::integer_sequence<int, Column...>) {
      return std::tuple<T...>{this->get<T>(Column)...};
    }
    (std::make_integer_sequence<int, sizeof...(T)>{});
  }

  // A Row is its own iterator.
  const Row& operator*() const { return *this; }
  void operator++() { ++index_; }
  bool operator==(const Row&) const = default;

 private:
  const pg_result* result_;
  int index_;
};

// The whole result of one statement.
class Rows {
 public:
  explicit Rows(pg_result* result) : result_(result) {}

  std::size_t size() const;
  bool empty() const { return size() == 0; }
  Row operator[](std::size_t index) const;  // throws Error past the end
  Row begin() const { return {result_.get(), 0}; }
  Row end() const { return {result_.get(), static_cast<int>(size())}; }

  // Rows inserted, updated, deleted or copied.
  std::int64_t affected() const;

  // The first column of the first row.
  template <class T>
  T value() const {
    return (*this)[0].get<T>(0);
  }

 private:
  struct Clear {
    void operator()(pg_result* result) const;
  };
  std::unique_ptr<pg_result, Clear> result_;
};

}  // namespace convwatch::server::db
