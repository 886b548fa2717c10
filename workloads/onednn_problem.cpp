#include "workloads/onednn_problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "protocol/run.h"
#include "workloads/input/scan.h"

namespace convwatch::onednn {
namespace {

constexpr std::int64_t kMaxValue = std::int64_t{1} << 30;  // so that no product of two overflows

// A descriptor's numbers by their keys: "mb", "ih".
class Values {
 public:
  // Leaves the name in `text`.
  explicit Values(std::string_view& text) {
    const std::string whole = excerpt(text);
    while (!text.empty() && !input::consume(text, "n")) {
      if (input::consume(text, "_")) continue;
      const std::string_view key = text.substr(0, text.find_first_of("-0123456789"));
      text.remove_prefix(key.size());
      const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789", 1));
      text.remove_prefix(digits.size());
      const bool is_spatial = key.size() == 2 && input::contains("iokspd", key.substr(0, 1)) &&
                              input::contains("dhw", key.substr(1));
      const std::optional<std::int64_t> value = input::to_integer(digits);
      if ((!is_spatial && key != "g" && key != "mb" && key != "ic" && key != "oc") || !value) {
        throw InputError(fmt::format("descriptor {}: {} is not a key and a number, such as ih56", whole,
                                     excerpt(std::string(key).append(digits))));
      }
      if (*value > kMaxValue || *value < -kMaxValue) throw Unsupported(fmt::format("{} is too large", key));
      values_[std::string(key)] = *value;
    }
  }

  bool has(const std::string& key) const { return values_.contains(key); }
  std::int64_t get(const std::string& key, std::int64_t otherwise) const {
    return has(key) ? values_.at(key) : otherwise;
  }
  std::int64_t get(const std::string& key) const {
    if (!has(key)) throw InputError("the descriptor lacks " + key);
    return values_.at(key);
  }
  bool has_axis(char axis) const {
    return std::ranges::any_of(std::string_view("iok"), [&](char kind) { return get({kind, axis}, 0) != 0; });
  }

 private:
  std::map<std::string, std::int64_t> values_;
};

// A descriptor gives the output and the left padding, and the right padding is whatever fits. Where the two
// differ, keeps the output, and so the work: by the padding if one will do, and else by the input.
bool fit_convolution(ConvProblem& p, std::size_t i, std::int64_t output) {
  const std::int64_t needed = (output - 1) * p.stride[i] + p.dilation[i] * (p.filter[i] - 1) + 1;
  const auto fits = [&](std::int64_t padding) {
    const std::int64_t spare = p.input[i] + 2 * padding - needed;
    return padding >= 0 && spare >= 0 && spare < p.stride[i];
  };
  if (fits(p.padding[i])) return true;
  if (const std::int64_t half = (needed - p.input[i] + 1) / 2; fits(half)) {
    p.padding[i] = half;
  } else {
    p.padding[i] = std::clamp<std::int64_t>(p.padding[i], 0, (needed - 1) / 2);
    p.input[i] = needed - 2 * p.padding[i];
  }
  return false;
}

bool fit_transposed(ConvProblem& p, std::size_t i, std::int64_t output) {
  const std::int64_t cut = (p.input[i] - 1) * p.stride[i] + p.dilation[i] * (p.filter[i] - 1) + 1 - output;
  const std::int64_t extra = 2 * p.padding[i] - cut;
  const bool is_exact = p.padding[i] >= 0 && extra >= 0 && extra < p.stride[i];
  if (!is_exact) p.padding[i] = std::max<std::int64_t>(cut + 1, 0) / 2;
  p.output_padding[i] = std::clamp<std::int64_t>(2 * p.padding[i] - cut, 0, p.stride[i] - 1);
  return is_exact;
}

// Fills axis `i` from the keys that end in `axis`. Gives false if the padding is not the same on both sides.
bool read_axis(const Values& values, char axis, std::size_t i, ConvProblem& p) {
  p.input[i] = values.get({'i', axis});
  p.filter[i] = values.get({'k', axis});
  p.stride[i] = values.get({'s', axis}, 1);
  p.dilation[i] = values.get({'d', axis}, 0) + 1;  // oneDNN counts the gaps
  p.padding[i] = values.get({'p', axis}, 0);
  const std::int64_t output = values.get({'o', axis}, 0);
  if (output < 1 || p.input[i] < 1 || p.filter[i] < 1 || p.stride[i] < 1 || p.dilation[i] < 1) return true;
  if (!values.has({'p', axis})) {
    const auto [small, large] = p.transposed ? std::pair(p.input[i], output) : std::pair(output, p.input[i]);
    p.padding[i] = ((small - 1) * p.stride[i] + p.dilation[i] * (p.filter[i] - 1) + 1 - large) / 2;
  }
  return p.transposed ? fit_transposed(p, i, output) : fit_convolution(p, i, output);
}

}  // namespace

Descriptor parse_descriptor(std::string_view text, bool transposed) {
  const Values values(text);
  Descriptor descriptor;
  ConvProblem& p = descriptor.shape;
  p.transposed = transposed;
  p.n = values.get("mb", 2);
  p.groups = values.get("g", 1);
  p.c = values.get("ic");
  p.k = values.get("oc");
  // An axis that is left out repeats the one before it, so that id alone is a cube and iw alone is 1D.
  char given = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    if (values.has_axis("dhw"[i])) given = "dhw"[i];
    if (given != 0 && !read_axis(values, given, i, p)) descriptor.is_exact = false;
  }
  if (given == 0) throw InputError("the descriptor lacks ih");
  p.layout = make_layout(values.has_axis('d') ? 3 : 2, false);
  try {
    validate(p);
  } catch (const InputError& error) {
    throw Unsupported(error.what());  // oneDNN takes empty tensors and negative padding
  }

  text = input::trim(text, "\"'\\");
  const std::size_t star = text.rfind('*');
  if (const auto count = input::to_integer(text.substr(star + 1));
      star != std::string_view::npos && count > 0) {
    descriptor.count = *count;
    text = text.substr(0, star);
  }
  descriptor.name = one_line(clean_text(text, run_limits::kNameBytes));
  return descriptor;
}

DataType parse_types(std::string_view types) {
  if (!input::contains_any(types, {"f64", "f8", "f4"})) {
    if (input::contains_any(types, {"s8", "u8"})) return DataType::int8;
    if (input::contains(types, "bf16")) return DataType::bf16;
    if (input::contains(types, "f16")) return DataType::fp16;
    if (input::contains(types, "tf32")) return DataType::tf32;
    if (input::contains(types, "f32")) return DataType::fp32;
  }
  throw Unsupported(fmt::format("type {} has no problem key", excerpt(types)));
}

bool is_channels_last_tag(std::string_view tag) {
  constexpr std::array<std::string_view, 8> kTags{"axb", "acb", "acdb", "acdeb",
                                                  "nxc", "nwc", "nhwc", "ndhwc"};
  return std::ranges::count(kTags, tag) > 0;
}

}  // namespace convwatch::onednn
