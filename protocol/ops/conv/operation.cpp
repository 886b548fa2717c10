#include "protocol/ops/conv/operation.h"

#include <algorithm>

#include "protocol/ops/conv/driver_command.h"

namespace convwatch {
namespace {

constexpr Extent kOnes{1, 1, 1};

std::span<const std::int64_t> axes(const ConvProblem& p, const Extent& extent) {
  return std::span(extent).last(static_cast<std::size_t>(p.spatial_rank()));
}

std::string joined(std::span<const std::int64_t> sizes, std::string_view separator = "x") {
  std::string text;
  for (const std::int64_t size : sizes)
    text.append(text.empty() ? "" : separator).append(std::to_string(size));
  return text;
}

// " s2" for a stride of 2x2, and nothing for 1x1.
std::string unless_one(const char* tag, std::span<const std::int64_t> sizes) {
  if (std::ranges::count(sizes, sizes[0]) != std::ssize(sizes)) return tag + joined(sizes, "×");
  return sizes[0] == 1 ? "" : tag + std::to_string(sizes[0]);
}

std::string label_of(const ConvProblem& p) {
  return joined(axes(p, p.filter), "×") + unless_one(" s", axes(p, p.stride)) +
         unless_one(" d", axes(p, p.dilation)) + unless_one(" g", {&p.groups, 1}) +
         (p.transposed ? " transposed" : "") + " · " + std::to_string(p.c) + "→" + std::to_string(p.k) +
         " · " + joined(axes(p, p.input), "×");
}

ProblemFacts conv_facts(std::string_view key) {
  const ConvProblem p = parse_conv_key(key);
  const auto sizes = [&](const Extent& extent) { return joined(axes(p, extent)); };
  ProblemFacts facts{.label = label_of(p),
                     .direction = p.direction,
                     .dtype = p.dtype,
                     .layout = p.layout,
                     .batch = p.n,
                     .flops = p.flops(),
                     .largest_tensor_bytes = p.largest_tensor_bytes(),
                     .values = {{"in_channels", std::to_string(p.c)},
                                {"out_channels", std::to_string(p.k)},
                                {"input", sizes(p.input)},
                                {"output", sizes(p.output())},
                                {"filter", sizes(p.filter)},
                                {"padding", sizes(p.padding)},
                                {"stride", sizes(p.stride)},
                                {"dilation", sizes(p.dilation)},
                                {"groups", std::to_string(p.groups)}}};
  if (p.transposed) facts.values.push_back({"output_padding", sizes(p.output_padding)});
  return facts;
}

std::vector<Trait> conv_traits(std::string_view key) {
  const ConvProblem p = parse_conv_key(key);
  std::vector<Trait> traits;
  const auto add = [&](const std::string& phrase) { traits.push_back({phrase, phrase}); };
  // The id has all three axes, so that stride 1x1 is not something that a 3D layer with stride 1x1x1 lacks.
  const auto add_sizes = [&](const char* before, const Extent& extent, const char* after) {
    traits.push_back({before + joined(axes(p, extent)) + after, before + joined(extent) + after});
  };
  add_sizes("a ", p.filter, " filter");
  add_sizes("stride ", p.stride, "");
  if (p.filter != kOnes) add("a filter larger than 1x1");
  if (p.stride != kOnes) add("a stride above 1");
  if (p.dilation != kOnes) add("dilation");
  if (p.groups > 1) add("more than one group");
  if (p.transposed) add("a transposed convolution");
  add("batch " + std::to_string(p.n));
  add_sizes("a ", p.input, " input");
  return traits;
}

std::string vary_conv(std::string_view key, const Variation& variation) {
  ConvProblem p = parse_conv_key(key);
  p.direction = variation.direction.value_or(p.direction);
  p.n = variation.batch.value_or(p.n);
  p.dtype = variation.dtype.value_or(p.dtype);
  if (variation.layout) p.layout = make_layout(p.spatial_rank(), is_channels_last(*variation.layout));
  validate(p);
  return to_key(p);
}

}  // namespace

Operation conv_operation() {
  return {
      .name = "conv",
      .check_key = [](std::string_view key) { parse_conv_key(key); },
      .facts = conv_facts,
      .traits = conv_traits,
      .vary = vary_conv,
      .driver_operations = kConvDriverOperations,
      .write_command = [](std::string_view key,
                          std::string_view solver) { return to_driver_command(parse_conv_key(key), solver); },
      .read_command = read_conv_command};
}

}  // namespace convwatch
