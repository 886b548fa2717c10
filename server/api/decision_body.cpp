#include "server/api/decision_body.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "protocol/text.h"

namespace convwatch::server {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kUrlBytes = 2'048;

Json parse_object(const std::string& body) {
  Json json = Json::parse(body, nullptr, false);
  if (!json.is_object()) throw InputError("body: expected a JSON object");
  return json;
}

std::string read_text(const Json& value, const std::string& field, std::size_t max_bytes) {
  if (!value.is_string()) throw InputError(field + ": expected text");
  auto text = value.get<std::string>();
  if (text.size() > max_bytes) throw InputError(fmt::format("{}: is longer than {} bytes", field, max_bytes));
  if (text.find('\0') != std::string::npos) throw InputError(field + ": holds a NUL character");
  return text;
}

FindingState read_state(const Json& value) {
  const std::string name = read_text(value, "state", run_limits::kNameBytes);
  const auto state = find_enum<FindingState>(name);
  if (state == FindingState::fixed)
    throw InputError("state: 'fixed' is set by a run that recovers; use accepted or false_alarm");
  if (!state)
    throw InputError("state: " + excerpt(name) + " is not one of open, acknowledged, accepted, false_alarm");
  return *state;
}

std::string read_ticket(const Json& value) {
  std::string url = read_text(value, "ticket", kUrlBytes);
  const bool is_http = (url.starts_with("https://") || url.starts_with("http://")) && !url.ends_with("//");
  const bool has_blank = std::ranges::any_of(url, [](unsigned char c) { return c <= ' ' || c == 0x7f; });
  if (!url.empty() && (!is_http || has_blank))
    throw InputError("ticket: " + excerpt(url) + " is not an http(s) address");
  return url;
}

std::string read_glob(const Json& value, const std::string& field) {
  std::string glob = read_text(value, field, run_limits::kNameBytes);
  if (glob.empty()) throw InputError(field + ": is empty; '*' matches everything");
  return glob;
}

double read_number(const Json& value, const std::string& field, double least, double most) {
  if (!value.is_number() || value.get<double>() < least || value.get<double>() > most) {
    throw InputError(fmt::format("{}: expected a number from {} to {}", field, least, most));
  }
  return value.get<double>();
}

}  // namespace

Triage parse_triage(const std::string& body) {
  const Json json = parse_object(body);
  Triage triage;
  for (const auto& [field, value] : json.items()) {
    if (value.is_null()) continue;
    if (field == "state") {
      triage.state = read_state(value);
    } else if (field == "note") {
      triage.note = read_text(value, field, run_limits::kTextBytes);
    } else if (field == "ticket") {
      triage.ticket = read_ticket(value);
    } else {
      throw InputError(excerpt(field) + " is not one of state, note, ticket");
    }
  }
  if (!triage.state && !triage.note && !triage.ticket) throw InputError("body: needs state, note or ticket");
  return triage;
}

ThresholdOverride parse_override(const std::string& body) {
  const Json json = parse_object(body);
  ThresholdOverride entry;
  for (const auto& [field, value] : json.items()) {
    if (value.is_null()) continue;
    if (field == "target") {
      entry.target = read_glob(value, field);
    } else if (field == "layer") {
      entry.layer = read_glob(value, field);
    } else if (field == "min_change") {
      entry.min_change = read_number(value, field, 0.001, 1'000);
    } else if (field == "sigmas") {
      entry.sigmas = read_number(value, field, 1, 100);
    } else if (field == "accuracy_factor") {
      entry.accuracy_factor = read_number(value, field, 1.1, 1e12);
    } else {
      throw InputError(excerpt(field) + " is not one of target, layer, min_change, sigmas, accuracy_factor");
    }
  }
  if (!entry.min_change && !entry.sigmas && !entry.accuracy_factor) {
    throw InputError("body: needs min_change, sigmas or accuracy_factor");
  }
  return entry;
}

}  // namespace convwatch::server
