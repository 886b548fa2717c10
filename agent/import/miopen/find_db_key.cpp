#include "agent/import/miopen/find_db_key.h"

#include <algorithm>

#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

using input::take_until;

// Reads the numbers at the start of a key.
class Numbers {
 public:
  explicit Numbers(std::string_view key) : rest_(key), rank_(rank_of(key)) {}

  int rank() const { return rank_; }
  std::string_view rest() const { return rest_; }

  std::int64_t one() { return number(take_until(rest_, '-')); }

  // A tensor's size takes a field for each axis.
  Extent fields() {
    Extent extent{1, 1, 1};
    for (int i = 3 - rank_; i < 3; ++i) extent.at(i) = one();
    return extent;
  }

  // The others are one field, such as 3x3.
  Extent joined(std::int64_t flat) {
    std::string_view field = take_until(rest_, '-');
    Extent extent{flat, 0, 0};
    for (int i = 3 - rank_; i < 2; ++i) extent.at(i) = number(take_until(field, 'x'));
    extent[2] = number(field);
    return extent;
  }

 private:
  // The filter is the first field with an x.
  static int rank_of(std::string_view key) {
    const auto dashes = std::ranges::count(key.substr(0, key.find('x')), '-');
    if (dashes != 3 && dashes != 4) throw InputError("the key has no filter size as its 4th or 5th field");
    return static_cast<int>(dashes) - 1;
  }

  static std::int64_t number(std::string_view text) {
    if (const auto value = input::to_integer(text)) return *value;
    throw InputError("a size in the key is missing or not a number");
  }

  std::string_view rest_;
  int rank_;
};

std::optional<Layout> layout_named(std::string_view name, int rank) {
  if (name == (rank == 3 ? "NCDHW" : "NCHW")) return make_layout(rank, false);
  if (name == (rank == 3 ? "NDHWC" : "NHWC")) return make_layout(rank, true);
  return std::nullopt;
}

std::optional<DataType> type_named(std::string_view name) {
  if (name == "FP32") return DataType::fp32;
  if (name == "FP16") return DataType::fp16;
  if (name == "BF16") return DataType::bf16;
  if (name == "INT8") return DataType::int8;
  return std::nullopt;
}

// Reads "NCHW-FP32-F" or "NHWC-NHWC-NHWC-FP16-W_g32". Gives false if a problem cannot hold it.
bool read_words(std::string_view words, int rank, ConvProblem& p) {
  const auto dashes = std::ranges::count(words, '-');
  if (dashes != 2 && dashes != 4) throw InputError("the key does not end in layout, type and direction");
  const std::string_view layout_name = take_until(words, '-');
  bool one_layout = true;
  for (auto more = dashes - 2; more > 0; --more) one_layout &= take_until(words, '-') == layout_name;
  const std::optional<Layout> layout = layout_named(layout_name, rank);
  std::optional<DataType> type = type_named(take_until(words, '-'));
  if (constexpr std::string_view kTf32 = "_cxTF32"; type == DataType::fp32 && words.ends_with(kTf32)) {
    type = DataType::tf32;
    words.remove_suffix(kTf32.size());
  }

  const std::string_view letter = take_until(words, '_');
  if (letter != "F" && letter != "B" && letter != "W")
    throw InputError("the key's direction is not F, B or W");
  p.direction = letter == "F" ? Direction::fwd : letter == "B" ? Direction::dgrad : Direction::wgrad;
  const std::optional<std::int64_t> groups = words.empty()                ? 1
                                             : input::consume(words, "g") ? input::to_integer(words)
                                                                          : std::nullopt;
  if (!one_layout || !layout || !type || !groups) return false;
  p.layout = *layout;
  p.dtype = *type;
  p.groups = *groups;
  return true;
}

}  // namespace

std::optional<ConvProblem> parse_find_db_key(std::string_view key) {
  Numbers numbers(key);
  ConvProblem p;
  p.c = numbers.one();
  p.input = numbers.fields();
  p.filter = numbers.joined(1);
  p.k = numbers.one();
  Extent output = numbers.fields();
  p.n = numbers.one();
  p.padding = numbers.joined(0);
  p.stride = numbers.joined(1);
  p.dilation = numbers.joined(1);
  const bool has_bias = numbers.one() != 0;
  if (!read_words(numbers.rest(), numbers.rank(), p) || has_bias) return std::nullopt;
  if (p.direction != Direction::fwd) {  // these keys begin with dy
    std::swap(p.c, p.k);
    std::swap(p.input, output);
  }
  try {
    validate(p);
  } catch (const InputError&) {
    return std::nullopt;  // MIOpen gives a filter that is larger than its input an output of 1
  }
  return p.output() == output ? std::optional(p) : std::nullopt;
}

}  // namespace convwatch::agent
