#include "server/http/caller.h"

#include <algorithm>

#include "server/http/message.h"

namespace convwatch::server {

bool Caller::has(Role role) const {
  if (role == Role::none) return true;
  return std::ranges::any_of(
      roles, [role](Role held) { return held == role || held == Role::admin || role == Role::read; });
}

bool Caller::may_touch(std::string_view target) const {
  return targets.empty() ||
         std::ranges::any_of(targets, [target](const std::string& glob) { return glob_match(glob, target); });
}

void Caller::require_target(std::string_view target) const {
  if (!may_touch(target)) throw HttpError(403, "target: the token is limited to other targets");
}

void Caller::require_all_targets() const {
  if (!targets.empty()) throw HttpError(403, "this needs a token that is not limited to targets");
}

std::vector<std::string> Caller::like_patterns() const {
  if (targets.empty()) return {"%"};
  std::vector<std::string> patterns;
  for (const std::string& glob : targets) {
    std::string& pattern = patterns.emplace_back();
    for (const char c : glob) {
      if (c == '%' || c == '_' || c == '\\') pattern += '\\';
      pattern += c == '*' ? '%' : c;
    }
  }
  return patterns;
}

}  // namespace convwatch::server
