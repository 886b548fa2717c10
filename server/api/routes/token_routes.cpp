#include "server/api/json_body.h"
#include "server/api/services.h"
#include "server/api/tokens.h"
#include "server/http/paging.h"
#include "server/support/json_writer.h"
#include "server/support/log.h"

namespace convwatch::server {
namespace {

TokenRecord parse_token(const std::string& text) {
  const JsonBody body(text, {"name", "roles", "targets"});
  TokenRecord token;
  token.name = body.text("name", text.size()).value_or("");
  token.roles = body.texts("roles");
  token.targets = body.texts("targets");
  return token;
}

void write_fields(JsonWriter& json, const TokenRecord& token) {
  json.field("id", token.id)
      .field("name", token.name)
      .field("roles", token.roles)
      .field("targets", token.targets);
  json.field("created", token.created).field("revoked", token.revoked);
}

Response list(db::Pool& pool, const Request& request) {
  request.query.allow_only({"limit", "cursor"});
  const Page page = read_page(request, 1);
  auto tokens = list_tokens(*pool.acquire(), page.after.empty() ? 0 : page.after[0], page.limit + 1);
  std::optional<std::string> next;
  if (std::ssize(tokens) > page.limit) {
    tokens.pop_back();
    next = cursor_of({tokens.back().id});
  }
  JsonWriter json;
  json.begin_object().key("tokens").begin_array();
  for (const TokenRecord& token : tokens) {
    write_fields(json.begin_object(), token);
    json.end_object();
  }
  return json_response(json.end_array().field("next", next).end_object().take());
}

Response create(db::Pool& pool, const Request& request) {
  const TokenRecord wanted = parse_token(request.body);
  const NewToken token = create_token(*pool.acquire(), wanted);
  log(LogLevel::info, "token created",
      {{"id", token.record.id}, {"name", wanted.name}, {"by", request.caller.name}});
  JsonWriter json;
  write_fields(json.begin_object(), token.record);
  return json_response(json.field("token", token.secret).end_object().take(), 201);
}

Response revoke(db::Pool& pool, const Request& request) {
  const std::int64_t id = request.path_id();
  if (!revoke_token(*pool.acquire(), id)) throw HttpError(404, "id: there is no token " + std::to_string(id));
  log(LogLevel::info, "token revoked", {{"id", id}, {"by", request.caller.name}});
  return {.status = 204};
}

Response whoami(const AccessPolicy& access, const Request& request) {
  const Caller& caller = request.caller;
  const bool named = access.tokens && !request.headers.authorization.empty();
  std::vector<Role> roles{Role::read, Role::submit, Role::triage, Role::admin};
  std::erase_if(roles, [&caller](Role role) { return !caller.has(role); });
  JsonWriter json;
  json.begin_object().field("name", named ? std::optional(caller.name) : std::nullopt);
  json.field("roles", roles).field("targets", caller.targets);
  json.field("auth", access.tokens).field("private_reads", access.private_reads);
  return json_response(json.end_object().take());
}

}  // namespace

void add_token_routes(Router& router, Services& services) {
  // An admin of some targets could otherwise make itself a token for all.
  const auto unlimited = [&services](Response (*handler)(db::Pool&, const Request&)) {
    return [&services, handler](Request& request) {
      request.caller.require_all_targets();
      return handler(services.pool, request);
    };
  };
  router.add(Method::get, "/api/v1/tokens", Role::admin, unlimited(list));
  router.add(Method::post, "/api/v1/tokens", Role::admin, unlimited(create));
  router.add(Method::del, "/api/v1/tokens/{id}", Role::admin, unlimited(revoke));
  router.add(Method::get, "/api/v1/whoami", Role::none,
             [&services](Request& request) { return whoami(services.access, request); });
}

}  // namespace convwatch::server
