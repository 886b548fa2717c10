#include "protocol/ops/facts.h"

#include <algorithm>

#include "protocol/ops/operation.h"

namespace convwatch {
namespace {

constexpr std::string_view kBenchPrefix = "bench:";
constexpr std::int64_t kTwoTo31 = std::int64_t{1} << 31;

// What follows the operation and its separator.
std::string_view fields_of(std::string_view key) {
  return key.substr(std::min(key.size(), operation_of(key).size() + 1));
}

bool is_of_newer_operation(std::string_view key) {
  const std::string_view name = operation_of(key);
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_name = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  return !name.empty() && name != kBenchOperation && is_letter(name[0]) && key[name.size()] == '-' &&
         std::ranges::all_of(name, is_name) &&
         std::ranges::all_of(key, [](char c) { return c > ' ' && c <= '~'; });
}

void check_other_key(std::string_view key) {
  if (!fields_of(key).empty() && (key.starts_with(kBenchPrefix) || is_of_newer_operation(key))) return;
  throw InputError(excerpt(key) + " is not a problem key: it must be conv-..., OPERATION-... or bench:NAME");
}

// The traits that mean the same for every operation.
std::vector<Trait> common_traits(const ProblemFacts& facts) {
  std::vector<Trait> traits;
  const auto add = [&](const std::string& phrase, bool is_limit) {
    traits.push_back({phrase, phrase, is_limit});
  };
  const std::int64_t bytes = facts.largest_tensor_bytes.value_or(0);
  if (facts.dtype && bytes / element_bytes(*facts.dtype) >= kTwoTo31)
    add("a tensor above 2^31 elements", true);
  if (bytes >= 2 * kTwoTo31) add("a tensor above 2^32 bytes", true);
  if (bytes >= kTwoTo31) add("a tensor above 2^31 bytes", true);
  if (facts.direction) add("direction " + std::string(name_of(*facts.direction)), false);
  if (facts.dtype) add("type " + std::string(name_of(*facts.dtype)), false);
  if (facts.layout) add("layout " + std::string(name_of(*facts.layout)), false);
  return traits;
}

}  // namespace

std::string_view operation_of(std::string_view key) {
  return key.substr(0, key.find_first_of("-:"));
}

bool is_of_known_operation(std::string_view key) {
  return find_operation(key) != nullptr;
}

void check_problem_key(std::string_view key) {
  const Operation* operation = find_reader(key);
  (operation != nullptr ? operation->check_key : check_other_key)(key);
}

ProblemFacts facts_of(std::string_view key) {
  if (const Operation* operation = find_reader(key)) {
    ProblemFacts facts = operation->facts(key);
    facts.operation = operation->name;
    facts.known = true;
    return facts;
  }
  check_other_key(key);
  const std::string_view fields = fields_of(key);
  if (key.starts_with(kBenchPrefix)) return {std::string(kBenchOperation), std::string(fields)};
  return {std::string(operation_of(key)), std::string(key),
          find_enum<Direction>(fields.substr(0, fields.find('-')))};
}

std::vector<Trait> traits_of(std::string_view key) {
  const ProblemFacts facts = facts_of(key);
  if (!facts.known) return {};
  std::vector<Trait> traits = common_traits(facts);
  std::ranges::move(find_operation(key)->traits(key), std::back_inserter(traits));
  return traits;
}

std::string vary(std::string_view key, const Variation& variation) {
  if (const Operation* operation = find_operation(key)) return operation->vary(key, variation);
  check_other_key(key);
  throw InputError(excerpt(key) + " is not of an operation that this release can run");
}

}  // namespace convwatch
