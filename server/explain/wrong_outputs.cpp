#include "server/explain/wrong_outputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "protocol/ops/facts.h"
#include "protocol/statistics.h"
#include "server/explain/phrases.h"

namespace convwatch::server {
namespace {

constexpr double kAlikeSpread = 0.2;  // of scales, between the quartiles
constexpr double kCoarseStep = 0.05;

bool is_wrong(const OutputReport& output) {
  return output.status == Status::wrong;
}

std::string_view kind_of(const OutputReport& output) {
  return std::string_view(output.name).substr(0, output.name.find('_', 1));
}

// A kind of output, or its wrong members by name if others of it are right.
std::vector<std::string> subjects_of(const AffectedLayer& layer) {
  const bool is_backward = facts_of(layer.problem).direction.value_or(Direction::fwd) != Direction::fwd;
  std::vector<std::string> subjects;
  for (const OutputReport& output : layer.outputs) {
    if (!is_wrong(output)) continue;
    const std::string_view kind = kind_of(output);
    const bool is_whole = std::ranges::all_of(
        layer.outputs, [&](const OutputReport& other) { return is_wrong(other) || kind_of(other) != kind; });
    const std::string subject = is_backward && kind.size() > 1 && kind.starts_with('d')
                                    ? fmt::format("the {} gradient{}", phrase::name(kind.substr(1)),
                                                  is_whole ? "" : " " + phrase::name(output.name))
                                    : phrase::name(is_whole ? kind : output.name);
    if (std::ranges::count(subjects, subject) == 0) subjects.push_back(subject);
  }
  return subjects;
}

// "0.70"; empty unless most of the wrong outputs are multiples of their reference.
std::string scale_of(std::span<const AffectedLayer> layers) {
  std::vector<double> scales;
  std::size_t wrong = 0;
  for (const AffectedLayer& layer : layers) {
    for (const OutputReport& output : layer.outputs) {
      wrong += is_wrong(output) ? 1 : 0;
      if (is_wrong(output) && output.scale) scales.push_back(*output.scale);
    }
  }
  if (2 * scales.size() <= wrong) return "";
  std::ranges::sort(scales);
  const double spread = scales[scales.size() - 1 - scales.size() / 4] - scales[scales.size() / 4];
  if (spread > kAlikeSpread) return fmt::format("{:.2f} to {:.2f}", scales.front(), scales.back());
  // Small outputs scatter, and the figure is then given no finer than they agree.
  const double middle = median(scales);
  if (scales.back() - scales.front() <= kCoarseStep || std::abs(middle - 1) <= kCoarseStep)
    return fmt::format("{:.2f}", middle);
  return fmt::format("about {:.2f}", std::round(middle / kCoarseStep) * kCoarseStep);
}

}  // namespace

std::optional<WrongOutputs> wrong_outputs(std::span<const AffectedLayer> layers) {
  // It is quadratic in a layer's outputs, and a sentence cannot tell of so many.
  constexpr std::size_t kMostOutputs = 1000;
  const auto subjects_within_reason = [](const AffectedLayer& layer) {
    return layer.outputs.size() <= kMostOutputs ? subjects_of(layer) : std::vector<std::string>();
  };
  const std::vector<std::string> subjects = subjects_within_reason(layers.front());
  if (subjects.empty()) return std::nullopt;
  const bool of_all_layers = std::ranges::all_of(
      layers, [&](const AffectedLayer& layer) { return subjects_within_reason(layer) == subjects; });
  if (!of_all_layers) layers = layers.first(1);

  const std::string scale = scale_of(layers);
  const bool others_are_right = !std::ranges::all_of(layers.front().outputs, is_wrong);
  return WrongOutputs{fmt::format("{} {} {}{}", phrase::list(subjects), subjects.size() == 1 ? "is" : "are",
                                  scale.empty() ? "wrong" : scale + " of the reference",
                                  others_are_right ? " while the other outputs are right" : ""),
                      !scale.empty(), of_all_layers};
}

}  // namespace convwatch::server
