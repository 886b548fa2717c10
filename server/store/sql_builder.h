#pragma once

#include <string>
#include <string_view>

#include "server/store/db/connection.h"

namespace convwatch::server {

// A statement whose clauses depend on which filters are given, so that each combination gets its own plan.
class SqlBuilder {
 public:
  explicit SqlBuilder(std::string_view start) : text_(start) {}

  // Each `?` in the fragment stands for the next value, which is sent as a parameter.
  template <class... T>
  SqlBuilder& add(std::string_view fragment, const T&... values) {
    text_ += ' ';
    (bind(fragment, values), ...);
    text_ += fragment;
    return *this;
  }

  template <class T>
  SqlBuilder& add_if(std::string_view fragment, const std::optional<T>& value) {
    return value ? add(fragment, *value) : *this;
  }

  db::Rows run(db::Connection& db) const { return db.query_with(text_, parameters_); }

 private:
  template <class T>
  void bind(std::string_view& fragment, const T& value) {
    const std::size_t mark = fragment.find('?');
    text_.append(fragment.substr(0, mark)).append("$").append(std::to_string(parameters_.add(value)));
    fragment.remove_prefix(mark + 1);
  }

  std::string text_;
  db::Parameters parameters_;
};

}  // namespace convwatch::server
