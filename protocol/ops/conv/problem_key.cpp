#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "protocol/ops/conv/problem.h"

namespace convwatch {
namespace {

constexpr std::string_view kConvPrefix = "conv-";

void append_number(std::string& key, std::string_view before, std::int64_t value) {
  const fmt::format_int digits(value);
  key.append(before).append(digits.data(), digits.size());
}

void append_extent(std::string& key, std::string_view tag, const Extent& extent, int rank) {
  for (std::size_t i = 3 - rank; i < extent.size(); ++i, tag = "x") append_number(key, tag, extent[i]);
}

// Reads a key's fields, which dashes separate, from the left.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }

  std::string_view word() {
    const std::string_view field = rest_.substr(0, rest_.find('-'));
    rest_.remove_prefix(std::min(rest_.size(), field.size() + 1));
    return field;
  }

  std::int64_t number(char tag, std::string_view what) {
    Extent extent{};
    read(tag, what, 1, extent);
    return extent.back();
  }

  // Fills the last `rank` places of `extent`.
  void read(char tag, std::string_view what, int rank, Extent& extent) {
    const std::string_view field = word();
    const char* at = field.data();
    const char* const end = at + field.size();
    bool good = true;
    for (std::size_t i = 3 - rank; good && i < extent.size(); ++i) {
      good = at != end && *at == (at == field.data() ? tag : 'x');
      if (!good) break;
      const auto parsed = std::from_chars(at + 1, end, extent[i]);
      good = parsed.ec == std::errc();
      at = parsed.ptr;
    }
    if (good && at == end) return;
    constexpr std::array kShapes{"N", "HxW", "DxHxW"};
    throw InputError(fmt::format("expected the {} as {}{}, found {}", what, tag, kShapes.at(rank - 1),
                                 field.empty() ? "nothing" : excerpt(field)));
  }

 private:
  std::string_view rest_;
};

ConvProblem read_fields(Fields in) {
  ConvProblem p;
  p.direction = parse_enum<Direction>(in.word(), "direction");
  p.dtype = parse_enum<DataType>(in.word(), "type");
  p.layout = parse_enum<Layout>(in.word(), "layout");
  const int rank = p.spatial_rank();
  p.n = in.number('n', "batch");
  p.c = in.number('c', "input channels");
  in.read('i', "input size", rank, p.input);
  p.k = in.number('k', "output channels");
  in.read('f', "filter", rank, p.filter);
  in.read('p', "padding", rank, p.padding);
  in.read('s', "stride", rank, p.stride);
  in.read('d', "dilation", rank, p.dilation);
  p.groups = in.number('g', "groups");
  p.transposed = !in.at_end();
  if (p.transposed) in.read('t', "output padding of a transposed problem", rank, p.output_padding);
  return p;
}

}  // namespace

std::string to_key(const ConvProblem& p) {
  std::string key;
  key.reserve(96);
  key.append(kConvPrefix).append(name_of(p.direction)).append("-").append(name_of(p.dtype));
  key.append("-").append(name_of(p.layout));
  const int rank = p.spatial_rank();
  append_number(key, "-n", p.n);
  append_number(key, "-c", p.c);
  append_extent(key, "-i", p.input, rank);
  append_number(key, "-k", p.k);
  append_extent(key, "-f", p.filter, rank);
  append_extent(key, "-p", p.padding, rank);
  append_extent(key, "-s", p.stride, rank);
  append_extent(key, "-d", p.dilation, rank);
  append_number(key, "-g", p.groups);
  if (p.transposed) append_extent(key, "-t", p.output_padding, rank);
  return key;
}

ConvProblem parse_conv_key(std::string_view key) {
  try {
    if (!key.starts_with(kConvPrefix)) throw InputError("a convolution's key begins with conv-");
    const ConvProblem problem = read_fields(Fields(key.substr(kConvPrefix.size())));
    validate(problem);
    if (const std::string canonical = to_key(problem); canonical != key) {
      throw InputError("it must be written " + canonical);
    }
    return problem;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} is not a problem key: {}", excerpt(key), error.what()));
  }
}

}  // namespace convwatch
