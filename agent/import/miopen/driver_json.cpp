#include <cmath>

#include "agent/import/json.h"
#include "agent/import/miopen/driver_output.h"

namespace convwatch::agent::driver_output {
namespace {

using namespace foreign_json;

std::optional<Direction> direction_of(const Json& object) {
  const std::string_view name = text_of(object, "direction");
  if (name == "forward") return Direction::fwd;
  if (name == "backward_data") return Direction::dgrad;
  if (name == "backward_weights") return Direction::wgrad;
  const std::string_view tag = text_of(object, "name");
  if (tag.starts_with("fwd-")) return Direction::fwd;
  if (tag.starts_with("bwdd-")) return Direction::dgrad;
  if (tag.starts_with("bwdw-")) return Direction::wgrad;
  return std::nullopt;
}

Meaning read_performance(const Json& performance) {
  const std::optional<Direction> direction = direction_of(performance);
  const std::optional<double> ms = number_of(member(performance, "results"), "average_time_ms");
  if (!direction || !ms) throw InputError("the performance record lacks its direction or average_time_ms");
  return Report{
      .direction = *direction, .solver = parse_solution(text_of(performance, "solution")), .ms = ms};
}

Meaning read_verification(const Json& verification) {
  const std::optional<Direction> direction = direction_of(verification);
  const std::string_view status = text_of(verification, "status");
  if (!direction || (status != "OK" && status != "FAILED")) return Unknown{};
  std::optional<double> error = number_of(verification, "error");
  if (!error && verification.contains("error")) error = INFINITY;
  return Report{.direction = *direction, .verdict = make_verdict(status == "OK", error)};
}

}  // namespace

Meaning interpret_json(std::string_view line) {
  const Json json =
      Json::parse(with_null_for_non_finite(line.substr(0, line.rfind('}') + 1)), nullptr, false);
  if (json.contains("performance")) return read_performance(json["performance"]);
  if (json.contains("verification")) return read_verification(json["verification"]);
  return Unknown{};
}

}  // namespace convwatch::agent::driver_output
