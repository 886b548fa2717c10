#include "protocol/fields/ancestry.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "protocol/fields/unknown.h"
#include "protocol/input_error.h"

namespace convwatch {
namespace {

constexpr std::string_view kBranch = "base_branch";
constexpr std::string_view kAncestors = "base_ancestors";
constexpr std::string_view kDate = "base_date";

void set_field(Run& run, std::string_view name, const nlohmann::json& value) {
  set_field_json(run.unknown, name, value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace

std::optional<Timestamp> as_date(std::string_view text) {
  try {
    return parse_timestamp(text, kDate);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Ancestry ancestry_of(const Run& run) {
  Ancestry ancestry;
  const auto is_text = [](const nlohmann::json& value) { return value.is_string(); };
  for (const auto& [name, json] : run.unknown) {
    if (name != kBranch && name != kAncestors && name != kDate) continue;
    const auto value = nlohmann::json::parse(json, nullptr, false);
    if (name == kBranch && is_text(value)) value.get_to(ancestry.branch);
    if (name == kDate && is_text(value)) ancestry.date = as_date(value.get<std::string>());
    if (name == kAncestors && value.is_array() && std::all_of(value.begin(), value.end(), is_text))
      value.get_to(ancestry.ancestors);
  }
  return ancestry;
}

void set_ancestry(Run& run, const Ancestry& ancestry) {
  if (!ancestry.branch.empty()) set_field(run, kBranch, ancestry.branch);
  if (!ancestry.ancestors.empty()) set_field(run, kAncestors, ancestry.ancestors);
  if (ancestry.date) set_field(run, kDate, format_timestamp(*ancestry.date));
}

}  // namespace convwatch
