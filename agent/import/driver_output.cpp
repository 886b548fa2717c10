#include "agent/import/driver_output.h"

#include <algorithm>
#include <cmath>

#include "agent/import/values.h"
#include "protocol/miopen_names/solver_names.h"
#include "workloads/input/scan.h"

namespace convwatch::agent::driver_output {
namespace {

using input::after;
using input::consume;
using input::contains;
using input::take_until;
using input::trim;

struct Wording {
  Direction direction;
  std::string_view algorithm;
  std::string_view time;
  std::string_view verdict;
};

constexpr std::array kWordings{
    Wording{Direction::fwd, "MIOpen Forward Conv. Algorithm:", "GPU Kernel Time Forward Conv. Elapsed:",
            "Forward Convolution "},
    Wording{Direction::dgrad, "MIOpen Backward Data Conv. Algorithm:",
            "GPU Kernel Time Backward Data Conv. Elapsed:", "Backward Convolution Data "},
    Wording{Direction::wgrad, "MIOpen Backward Weights Conv. Algorithm:",
            "GPU Kernel Time Backward Weights Conv. Elapsed:", "Backward Convolution Weights "},
};

bool contains_any(std::string_view line, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(line, part); });
}

double parse_time(std::string_view text) {
  text = trim(text);
  const std::optional<double> ms = input::to_real(take_until(text, ' '));
  if (!ms || !text.starts_with("ms")) throw InputError("the time is not a number of ms");
  return *ms;
}

// "Verifies OK on GPU reference (1e-4 < 0.082)", "Verifies on CPU and GPU", "FAILED: 0.71 > 0.656".
std::optional<Verdict> parse_verdict(std::string_view text) {
  const bool passed = text.starts_with("Verifies");
  if (passed) {
    if (!contains(text, "(")) return make_verdict(true, std::nullopt);
    if (!contains(text, ")")) throw InputError("the verdict is cut short");
    text = *after(text, "(");
  } else if (!consume(text, "FAILED:") && !consume(text, "Failed:")) {
    return std::nullopt;
  }
  text = trim(text);
  const std::optional<double> error = input::to_real(text.substr(0, text.find_first_of(" )")));
  // A failure stands even if its number is damaged.
  if (!error && passed) throw InputError("the verdict's error is not a number");
  return make_verdict(passed, error);
}

std::optional<Report> parse_report(std::string_view line) {
  for (const Wording& wording : kWordings) {
    Report report{wording.direction};
    if (const auto algorithm = after(line, wording.algorithm)) {
      report.solver = parse_solution(after(*algorithm, "Solution:").value_or(""));
    } else if (const auto time = after(line, wording.time)) {
      report.ms = parse_time(*time);
    } else if (const auto verdict = after(line, wording.verdict)) {
      report.verdict = parse_verdict(*verdict);
    }
    if (report.solver || report.ms || report.verdict) return report;
  }
  return std::nullopt;
}

std::optional<Failure> parse_failure(std::string_view line) {
  if (contains_any(line, {"No suitable algorithm", "No solution found", "is not applicable"})) {
    return Failure{Status::unsupported};
  }
  if (contains_any(line,
                   {"out of memory", "Out of memory", "OutOfMemory", "bad_alloc", "Memory not available"})) {
    return Failure{Status::out_of_memory};
  }
  if (contains_any(line, {"Memory access fault", "Segmentation fault", "core dumped", "Aborted",
                          "terminate called"})) {
    return Failure{Status::crashed};
  }
  if (contains_any(line, {"MIOpen Error", ": Error [", "() FAILED", "() failed"})) return Failure{};
  return std::nullopt;
}

Machine parse_machine(std::string_view line) {
  Machine machine;
  while (!line.empty()) {
    std::string_view value = take_until(line, ';');
    const std::string_view name = take_until(value, ':');
    machine.fields.emplace_back(trim(name), trim(value));
  }
  return machine;
}

}  // namespace

Solver parse_solution(std::string_view text) {
  text = trim(text);
  const std::optional<std::int64_t> id = input::to_integer(take_until(text, '/'));
  if (!id || *id <= 0) return {};
  Solver solver = miopen::solver_with_id(static_cast<std::uint64_t>(*id));
  const std::string_view name = take_until(text, ' ');
  if (!name.empty() && name != "UNKNOWN") solver.name = as_name(name);
  return solver;
}

Verdict make_verdict(bool passed, std::optional<double> error) {
  if (!error) return {passed};
  if (!std::isfinite(*error)) return {passed, INFINITY};
  if (*error >= 1.79e308) return {.ran = false};
  return {passed, std::abs(*error)};
}

Meaning interpret(std::string_view line) {
  for (const std::string_view start : {R"({"performance")", R"({"verification")"}) {
    if (contains(line, start)) return interpret_json(line.substr(line.find(start)));
  }
  if (std::optional<Report> report = parse_report(line)) return *report;
  if (contains(line, "PRNG seed:")) return Start{};
  if (contains(line, "Timestamp:") && contains(line, "; "))
    return parse_machine(line.substr(line.find("Timestamp:")));
  if (contains_any(line, {": Info", ": Trace", ": Warning ["})) return Chatter{};
  if (const std::optional<Failure> failure = parse_failure(line)) return *failure;
  if (contains_any(line, {"stats: ", "Wall-clock Time", "solutions available:", "- id: ", "MIOpen(HIP)",
                          "MIOpen(OpenCL)", "Trying it anyway", "Bias Verifies", "Conv. Bias Elapsed",
                          "Bias Conv. Elapsed"})) {
    return Chatter{};
  }
  return line.starts_with('{') ? interpret_json(line) : Unknown{};
}

}  // namespace convwatch::agent::driver_output
