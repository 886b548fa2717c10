#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/enum_names.h"

namespace convwatch::server {

// What a route asks of its caller. Every token may read, and admin may do everything; submit and triage do
// not include each other. `none` marks routes that stay open even with private reads.
enum class Role { read, submit, triage, admin, none };

constexpr auto names_of(Role) {
  return std::array{"read", "submit", "triage", "admin"};
}

// Who sent a request. The route's role has been checked before a handler sees it; targets are its to check.
struct Caller {
  std::string name = "anonymous";  // the token's name, for the record of who did what
  std::vector<Role> roles;
  std::vector<std::string> targets;  // names, with * for any text; empty for all, as on public reads

  bool has(Role role) const;
  bool may_touch(std::string_view target) const;

  // Throws HttpError 403 unless may_touch(target).
  void require_target(std::string_view target) const;

  // Throws HttpError 403 if the caller is limited to some targets.
  void require_all_targets() const;

  // The same limit for lists, as `WHERE target LIKE ANY($1)`; {"%"} where there is none.
  std::vector<std::string> like_patterns() const;
};

}  // namespace convwatch::server
