#include "server/api/tokens.h"

#include <fmt/core.h>

#include "protocol/run.h"
#include "server/support/secrets.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kNameBytes = 100;
constexpr std::size_t kMaxTargets = 100;

void check_text(const std::string& text, std::size_t max_bytes, std::string_view what) {
  if (text.empty() || one_line(clean_text(text, max_bytes)) != text) {
    throw InputError(fmt::format("{}: must be one line of 1 to {} bytes", what, max_bytes));
  }
}

}  // namespace

void check_token(const TokenRecord& wanted) {
  check_text(wanted.name, kNameBytes, "name");
  if (wanted.name == Caller{}.name) throw InputError("name: 'anonymous' stands for requests without a token");
  if (wanted.roles.empty()) throw InputError("roles: give at least one of read, submit, triage, admin");
  for (const std::string& role : wanted.roles) parse_enum<Role>(role, "roles");
  if (wanted.targets.size() > kMaxTargets) throw InputError(fmt::format("targets: at most {}", kMaxTargets));
  for (const std::string& target : wanted.targets) {
    check_text(target, run_limits::kNameBytes, "targets");
    // '?' is one byte to glob_match and one character to SQL, and the two must agree on who sees what.
    if (target.find('?') != std::string::npos) throw InputError("targets: the only wildcard is '*'");
  }
}

NewToken create_token(db::Connection& db, const TokenRecord& wanted) {
  check_token(wanted);
  std::string secret = new_token();
  return {insert_token(db, wanted, sha256(secret)), std::move(secret)};
}

std::optional<Caller> find_caller(db::Connection& db, std::string_view secret) {
  auto record = find_token(db, sha256(secret));
  if (!record) return std::nullopt;
  Caller caller{.name = std::move(record->name), .targets = std::move(record->targets)};
  for (const std::string& name : record->roles) {
    if (const auto role = find_enum<Role>(name)) caller.roles.push_back(*role);
  }
  return caller;
}

}  // namespace convwatch::server
