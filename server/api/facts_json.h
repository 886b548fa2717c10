#pragma once

#include <set>
#include <string>
#include <string_view>

#include "server/http/message.h"
#include "server/support/json_writer.h"

namespace convwatch::server {

// The facts of the problems that an answer names, for a request with facts=true, so that no client has to
// read a key.
class ProblemList {
 public:
  ProblemList() = default;  // for an answer that always has them
  explicit ProblemList(const Request& request) : wanted_(request.query.boolean("facts").value_or(false)) {}

  bool wanted() const { return wanted_; }

  void add(std::string_view key) {
    if (wanted_ && !key.empty()) keys_.emplace(key);
  }

  // As the member `problems` of an open object, if it was asked for.
  JsonWriter& write(JsonWriter& json) const;

 private:
  bool wanted_ = true;
  std::set<std::string> keys_;
};

}  // namespace convwatch::server
