#include "protocol/ops/conv/driver_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "protocol/input_error.h"
#include "protocol/text.h"

namespace convwatch {
namespace {

struct Flag {
  char letter;  // 0 where it is not known
  std::string_view name;
};

// clang-format off
constexpr Flag kFlags[] = {
    {'!', "in_d"}, {'H', "in_h"}, {'W', "in_w"},
    {'@', "fil_d"}, {'y', "fil_h"}, {'x', "fil_w"},
    {'$', "pad_d"}, {'p', "pad_h"}, {'q', "pad_w"},
    {'#', "conv_stride_d"}, {'u', "conv_stride_h"}, {'v', "conv_stride_w"},
    {'^', "dilation_d"}, {'l', "dilation_h"}, {'j', "dilation_w"},
    {'%', "trans_output_pad_d"}, {'Y', "trans_output_pad_h"}, {'X', "trans_output_pad_w"},
    {'n', "batchsize"}, {'c', "in_channels"}, {'k', "out_channels"}, {'g', "group_count"},
    {'_', "spatial_dim"}, {'F', "forw"}, {'m', "mode"}, {'z', "pad_mode"}, {'M', "math_type"},
    {'I', "in_layout"}, {'f', "fil_layout"}, {'O', "out_layout"},
    {'Z', "tensor_vect"}, {'L', "vector_length"},
    {'U', "in_cast_type"}, {'R', "wei_cast_type"}, {'T', "out_cast_type"},
    {'S', "solution"}, {'s', "search"}, {'t', "time"}, {'w', "wall"}, {'i', "iter"}, {'V', "verify"},
    {'b', "bias"}, {'G', "gpualloc"}, {'r', "pad_val"}, {'P', "printconv"}, {'o', "dump_output"},
    {'C', "verification_cache"}, {'d', "in_data"}, {'e', "weights"}, {'a', "in_bias"}, {'D', "dout_data"},
    {'N', "init_output_nan"}, {'&', "tuning_policy"}, {0, "gpubuffer_check"}, {0, "use_hip_graph"},
};
// clang-format on

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kOperators = "|;&<>)`";

bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

// Takes the next word off `text` without its quotes, or nothing at the end of the command. The driver echoes
// its arguments unquoted, so the letter of a short flag such as -& is never an operator.
std::optional<std::string> take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  if (text.starts_with('#') || text.starts_with("//")) text = {};
  if (text.empty() || is_one_of(text[0], kOperators)) return std::nullopt;
  std::string word;
  for (; !text.empty() && !is_one_of(text[0], kSpace); text.remove_prefix(1)) {
    if (is_one_of(text[0], kOperators) && word != "-") break;
    if (!is_one_of(text[0], "'\"\\")) word += text[0];
  }
  return word;
}

}  // namespace

DriverFlags::DriverFlags(std::string_view arguments) : rest_(arguments) {
  while (const std::optional<std::string> flag = take_word(rest_)) {
    if (flag->size() == 1 && rest_.starts_with('>')) break;  // 2>file
    if (flag->size() < 2 || !flag->starts_with('-')) {
      throw InputError("expected a flag, found " + excerpt(*flag));
    }
    if (flag->find('=') != std::string::npos) {
      throw InputError(excerpt(*flag) + ": MIOpenDriver takes a space before a value, not =");
    }
    std::optional<std::string> value = take_word(rest_);
    if (!value) throw InputError(excerpt(*flag) + " has no value");
    set(*flag, std::move(*value));
  }
}

void DriverFlags::set(const std::string& flag, std::string value) {
  const bool is_long = flag.starts_with("--");
  const Flag* known = std::ranges::find_if(kFlags, [&](const Flag& candidate) {
    return is_long ? std::string_view(flag).substr(2) == candidate.name
                   : candidate.letter != 0 && flag[1] == candidate.letter;
  });
  if (known == std::end(kFlags)) {
    unknown_.push_back(flag);
    return;
  }
  if (!is_long && flag.size() > 2) {
    notes_.push_back(fmt::format("{} is read as -{} (--{}), as the driver reads it", excerpt(flag),
                                 known->letter, known->name));
  }
  values_[known->name] = {flag, std::move(value)};
}

std::string_view DriverFlags::text(std::string_view name, std::string_view otherwise) const {
  const auto found = values_.find(name);
  return found == values_.end() ? otherwise : found->second.text;
}

std::int64_t DriverFlags::number(std::string_view name, std::int64_t otherwise) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return otherwise;
  const auto& [flag, text] = found->second;
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw InputError(fmt::format("{} needs a whole number, found {}", excerpt(flag), excerpt(text)));
  }
  return value;
}

}  // namespace convwatch
