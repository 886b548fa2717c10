#pragma once

#include <string_view>
#include <vector>

#include "server/detect/finding.h"

namespace convwatch::server {

// is_regression() for SQL: the value of `kind = ANY(?)`.
inline std::vector<std::string_view> regression_kinds() {
  std::vector<std::string_view> kinds;
  for (std::size_t i = 0; i < names_of(FindingKind{}).size(); ++i) {
    if (const auto kind = static_cast<FindingKind>(i); is_regression(kind)) kinds.push_back(name_of(kind));
  }
  return kinds;
}

}  // namespace convwatch::server
