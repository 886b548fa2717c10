#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "agent/fuzz/fuzz.h"
#include "protocol/ops/facts.h"

namespace convwatch::agent {
namespace {

constexpr int kReproducerFormat = 1;

std::string json_string(std::string_view text) {
  std::string json;
  append_json_string(json, text);
  return json;
}

std::string text_field(const nlohmann::json& object, const char* name, const char* fallback = nullptr) {
  const auto found = object.find(name);
  if (found == object.end() && fallback != nullptr) return fallback;
  if (found == object.end() || !found->is_string())
    throw InputError(fmt::format("{}: must be a string", name));
  return found->get<std::string>();
}

std::uint64_t number_field(const nlohmann::json& object, const char* name) {
  const auto found = object.find(name);
  if (found == object.end() || !found->is_number_unsigned()) {
    throw InputError(fmt::format("{}: must be a whole number, 0 or more", name));
  }
  return found->get<std::uint64_t>();
}

}  // namespace

std::string reproducer_json(const FuzzFailure& failure, Backend backend) {
  const FuzzCase& smallest = failure.smallest;
  return fmt::format(R"({{"format":{},"backend":"{}","problem":"{}","solver":{},"seed":{},"inputs":"{}",)"
                     R"("status":"{}","detail":{},"case":{},"found_as":"{}"}})",
                     kReproducerFormat, name_of(backend), smallest.problem, json_string(smallest.solver),
                     smallest.seed, name_of(smallest.inputs), name_of(failure.result.status),
                     json_string(failure.result.detail), failure.number, failure.found.problem);
}

Reproducer parse_reproducer(const std::string& json) {
  const auto object = nlohmann::json::parse(json, nullptr, false);
  if (!object.is_object())
    throw InputError("a reproducer is one JSON object on one line, not " + excerpt(json));
  if (const std::uint64_t format = number_field(object, "format"); format != kReproducerFormat) {
    throw InputError(
        fmt::format("format: {} is not known to this release, which reads {}", format, kReproducerFormat));
  }
  Reproducer reproducer;
  reproducer.backend = parse_enum<Backend>(text_field(object, "backend", "auto"), "backend");
  // Refuses what this release cannot run.
  reproducer.fuzz_case.problem = vary(text_field(object, "problem"), {});
  reproducer.fuzz_case.seed = number_field(object, "seed");
  reproducer.fuzz_case.inputs = parse_enum<Inputs>(text_field(object, "inputs"), "inputs");
  reproducer.fuzz_case.solver = text_field(object, "solver", "");
  return reproducer;
}

}  // namespace convwatch::agent
