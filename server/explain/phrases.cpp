#include "server/explain/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "protocol/ops/facts.h"
#include "protocol/text.h"
#include "server/detect/step_series.h"

namespace convwatch::server::phrase {

std::string name(std::string_view text) {
  constexpr std::size_t kMostBytes = 120;
  return one_line(clean_text(text, kMostBytes));
}

std::string layer(std::string_view layer_name, std::string_view problem) {
  if (is_step_key(problem)) return "The training step of " + name(layer_name);
  if (layer_name.empty()) return name(problem);
  const auto direction = facts_of(problem).direction;
  return direction ? fmt::format("{} {}", name(layer_name), name_of(*direction)) : name(layer_name);
}

std::string solver(const Solver& solver) {
  if (solver.name.empty() || solver.name == solver.id) return name(solver.id);
  return fmt::format("{} ({})", name(solver.id), name(solver.name));
}

std::string factor(double ratio) {
  if (ratio < 1.995) return fmt::format("{:.0f}%", 100 * (ratio - 1));
  if (ratio < 9.95) return fmt::format("{:.1f}x", ratio);
  return ratio < 1e6 ? fmt::format("{:.0f}x", ratio) : fmt::format("{:.1e}x", ratio);
}

std::string times(const Finding& finding) {
  return fmt::format("{} to {}", format_ms(finding.before.time_ms.value_or(0)),
                     format_ms(finding.after.time_ms.value_or(0)));
}

std::string error(const NumericalError& error) {
  return std::isfinite(error.value) ? fmt::format("{:.2g}", error.value) : "not finite";
}

std::string failure(Status status) {
  switch (status) {
    case Status::unsupported:
      return "became unsupported";
    case Status::out_of_memory:
      return "ran out of memory";
    case Status::crashed:
      return "crashed";
    case Status::timeout:
      return "timed out";
    default:
      return "failed";
  }
}

std::string list(std::span<const std::string> items) {
  constexpr std::size_t kMostItems = 3;
  const std::size_t shown = std::min(items.size(), kMostItems);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) text += i + 1 == items.size() ? " and " : ", ";
    text += items[i];
  }
  if (shown < items.size()) text += fmt::format(" and {} more", items.size() - shown);
  return text;
}

}  // namespace convwatch::server::phrase
