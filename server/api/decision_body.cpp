#include "server/api/decision_body.h"

#include <algorithm>

#include "protocol/text.h"
#include "server/api/json_body.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kUrlBytes = 2'048;

std::optional<FindingState> read_state(const JsonBody& body) {
  const std::optional<std::string> name = body.text("state", run_limits::kNameBytes);
  if (!name) return std::nullopt;
  const auto state = find_enum<FindingState>(*name);
  if (state == FindingState::fixed)
    throw InputError("state: 'fixed' is set by a run that recovers; use accepted or false_alarm");
  if (!state)
    throw InputError("state: " + excerpt(*name) + " is not one of open, acknowledged, accepted, false_alarm");
  return state;
}

std::optional<std::string> read_ticket(const JsonBody& body) {
  std::optional<std::string> url = body.text("ticket", kUrlBytes);
  if (!url || url->empty()) return url;
  const bool is_http = (url->starts_with("https://") || url->starts_with("http://")) && !url->ends_with("//");
  const bool has_blank = std::ranges::any_of(*url, [](unsigned char c) { return c <= ' ' || c == 0x7f; });
  if (!is_http || has_blank) throw InputError("ticket: " + excerpt(*url) + " is not an http(s) address");
  return url;
}

std::string read_glob(const JsonBody& body, const std::string& field) {
  std::string glob = body.text(field, run_limits::kNameBytes).value_or("*");
  if (glob.empty()) throw InputError(field + ": is empty; '*' matches everything");
  return glob;
}

}  // namespace

Decision parse_decision(const std::string& text) {
  const JsonBody body(text, {"state", "note", "ticket", "twins"});
  Triage triage{read_state(body), body.text("note", run_limits::kTextBytes), read_ticket(body)};
  if (!triage.state && !triage.note && !triage.ticket) throw InputError("body: needs state, note or ticket");
  return {.triage = std::move(triage), .with_twins = body.has("twins") && body.flag("twins")};
}

ThresholdOverride parse_override(const std::string& text) {
  const JsonBody body(text, {"target", "layer", "min_change", "sigmas", "accuracy_factor"});
  ThresholdOverride entry{read_glob(body, "target"), read_glob(body, "layer"),
                          body.number("min_change", 0.001, 1'000), body.number("sigmas", 1, 100),
                          body.number("accuracy_factor", 1.1, 1e12)};
  if (!entry.min_change && !entry.sigmas && !entry.accuracy_factor) {
    throw InputError("body: needs min_change, sigmas or accuracy_factor");
  }
  return entry;
}

}  // namespace convwatch::server
