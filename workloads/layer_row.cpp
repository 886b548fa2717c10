#include "workloads/layer_row.h"

#include <fmt/format.h>

#include <algorithm>

#include "protocol/ops/facts.h"
#include "protocol/run.h"
#include "workloads/input/scan.h"

namespace convwatch {
namespace {

using input::lower_case;

constexpr std::int64_t kDefaultBatch = 32;

constexpr std::array kExtentColumns{Column::input,   Column::filter,   Column::stride,
                                    Column::padding, Column::dilation, Column::output_padding};

// PyTorch's "(3,)", or the list "[3]".
bool is_one_tuple(std::string_view text) {
  return input::contains_any(text, {",", "["});
}

bool is_pad_mode(std::string_view text) {
  return lower_case(text) == "same" || lower_case(text) == "valid";
}

// As PyTorch's padding="same". Where it or a strided layer pads one side more, no problem key says so.
Extent same_padding(const ConvProblem& p) {
  Extent padding{};
  for (std::size_t i = 0; i < padding.size(); ++i) {
    const std::int64_t total = p.dilation[i] * (p.filter[i] - 1);
    if (total % 2 != 0 || (p.stride[i] != 1 && total != 0)) {
      throw InputError("padding: 'same' needs stride 1 and an odd filter; give the padding as a number");
    }
    padding[i] = total / 2;
  }
  return padding;
}

// "7", "7x7", "3x7x7", or PyTorch's "(7, 7)".
std::vector<std::int64_t> parse_sizes(Column column, std::string_view text) {
  std::string plain = lower_case(input::trim(input::after(text, "torch.Size").value_or(text), "()[] "));
  const bool is_tuple = plain.size() < text.size();
  for (auto at = plain.find("\xC3\x97"); at != std::string::npos; at = plain.find("\xC3\x97", at)) {
    plain.replace(at, 2, "x");  // the multiplication sign
  }
  std::vector<std::int64_t> sizes;
  bool good = !plain.empty() && !plain.ends_with('x');
  for (std::string_view rest = plain; good && !rest.empty();) {
    const auto size = to_whole(input::trim(input::take_until(rest, is_tuple ? ',' : 'x')));
    good = size && sizes.size() < 3;
    sizes.push_back(size.value_or(0));
  }
  if (good) return sizes;
  throw InputError(
      fmt::format("{}: {} is not a size such as 3, 3x3 or 3x3x3", name_of(column), excerpt(text)));
}

// "all", "wgrad" or "fwd+dgrad".
std::vector<Direction> parse_directions(std::string_view text) {
  std::string list = lower_case(text);
  if (list.empty() || list == "all") return {Direction::fwd, Direction::dgrad, Direction::wgrad};
  std::ranges::replace(list, ',', '+');
  std::vector<Direction> directions;
  for (std::string_view rest = list; !rest.empty();) {
    const auto direction = parse_enum<Direction>(input::trim(input::take_until(rest, '+')), "direction");
    if (std::ranges::count(directions, direction) == 0) directions.push_back(direction);
  }
  return directions;
}

// Checks a value on the line that holds it, which for a setting is not the line that uses it.
void check(Column column, std::string_view text) {
  switch (column) {
    case Column::name:
      if (text.size() <= run_limits::kNameBytes) return;
      throw InputError(fmt::format("name: is longer than {} bytes", run_limits::kNameBytes));
    case Column::count:
    case Column::batch:
    case Column::c:
    case Column::k:
    case Column::groups:
      if (parse_whole(name_of(column), text) >= 1) return;
      throw InputError(fmt::format("{} is {}, but must be at least 1", name_of(column), text));
    case Column::transposed:
      parse_yes_or_no(name_of(column), text);
      return;
    case Column::dtype:
      parse_enum<DataType>(lower_case(text), "dtype");
      return;
    case Column::layout:
      parse_enum<Layout>(lower_case(text), "layout");
      return;
    case Column::direction:
      parse_directions(text);
      return;
    case Column::problem:
      vary(text, {});
      return;
    case Column::note:
      return;
    default:
      if (column != Column::padding || !is_pad_mode(text)) parse_sizes(column, text);
  }
}

}  // namespace

std::optional<Column> find_column(std::string_view heading) {
  constexpr std::pair<std::string_view, Column> kOtherNames[] = {
      {"layer", Column::name},     {"in_channels", Column::c},
      {"out_channels", Column::k}, {"kernel_size", Column::filter},
      {"kernel", Column::filter},  {"pad", Column::padding},
      {"n", Column::batch},        {"batch_size", Column::batch},
      {"type", Column::dtype},     {"directions", Column::direction},
      {"notes", Column::note},     {"comment", Column::note}};
  const std::string name = plain_heading(heading);
  for (const auto& [other, column] : kOtherNames) {
    if (name == other) return column;
  }
  return find_enum<Column>(name);
}

void LayerRow::set(Column column, std::string_view text) {
  if (text.empty() || text == "-") return;
  check(column, text);
  cells_.at(static_cast<std::size_t>(column)) = text;
}

std::int64_t LayerRow::number(Column column, std::int64_t otherwise) const {
  return (*this)[column].empty() ? otherwise : parse_whole(name_of(column), (*this)[column]);
}

// How many a size is written for: 0 for a bare number, which fits any rank.
std::size_t LayerRow::axes(Column column) const {
  const std::string& text = (*this)[column];
  if (text.empty() || is_pad_mode(text)) return 0;
  const std::size_t size = parse_sizes(column, text).size();
  return size > 1 || is_one_tuple(text) ? size : 0;
}

bool LayerRow::has_3d_layout() const {
  const std::string layout = lower_case((*this)[Column::layout]);
  return layout == "ncdhw" || layout == "ndhwc";
}

// Papers and model summaries give an image as 224x224x3 or 3x224x224.
void LayerRow::find_channels_in_input(const WarnOfLayer& warn) {
  const bool is_1d = axes(Column::input) == 2 && axes(Column::filter) == 1;
  if ((axes(Column::input) != 3 && !is_1d) || has_3d_layout()) return;
  const std::string text = (*this)[Column::input];
  const std::vector<std::int64_t> sizes = parse_sizes(Column::input, text);
  const std::int64_t c = number(Column::c, 0);
  if (sizes.front() != c && sizes.back() != c) return;
  if (is_1d) {
    if (sizes.front() == 1) return;
    cells_.at(static_cast<std::size_t>(Column::input)) =
        std::to_string(sizes.front() == c ? sizes.back() : sizes.front());
    return warn("took the channels out of an input size, as the filter is 1D", text);
  }
  const std::size_t at = sizes.front() == c && (sizes.back() != c || sizes[1] == c) ? 0 : 2;
  if (axes(Column::filter) == 2) {
    cells_.at(static_cast<std::size_t>(Column::input)) =
        fmt::format("{}x{}", sizes[at == 0 ? 1 : 0], sizes[at == 0 ? 2 : 1]);
    warn("took the channels out of an input size, as the filter is 2D", text);
  } else if (axes(Column::filter) != 3 || parse_sizes(Column::filter, (*this)[Column::filter])[at] == c) {
    warn(
        "an input size seems to include the channels, but three numbers make a 3D layer; leave the channels "
        "out, or set the layout to ncdhw",
        text);
  }
}

// The sizes must agree. As in PyTorch, a 1-tuple as a stride, padding or dilation also holds for every axis.
int LayerRow::rank() const {
  std::optional<Column> first;
  std::size_t rank = has_3d_layout() ? 3 : 2;
  for (const Column column : kExtentColumns) {
    const std::size_t size = axes(column);
    if (size == 0 || (size == 1 && first && column != Column::filter)) continue;
    if (size == 1 && rank == 2 && first && parse_sizes(*first, (*this)[*first]).front() == 1) {
      rank = 1;  // an input of 1x3000 with a filter of (3,)
    } else if (first && size != rank) {
      throw InputError(fmt::format("{} has {} number{}, but {} has {}: {} and {}", name_of(*first), rank,
                                   rank == 1 ? "" : "s", name_of(column), size, excerpt((*this)[*first]),
                                   excerpt((*this)[column])));
    }
    if (!first) rank = size;
    first = first.value_or(column);
  }
  return static_cast<int>(rank);
}

// A 1D layer is a 2D one of height 1.
Extent LayerRow::extent(Column column, std::int64_t neutral) const {
  Extent extent{neutral, neutral, neutral};
  if ((*this)[column].empty() || is_pad_mode((*this)[column])) return extent;
  std::vector<std::int64_t> sizes = parse_sizes(column, (*this)[column]);
  if (sizes.size() == 1) sizes.resize(rank(), sizes.front());
  std::ranges::copy_backward(sizes, extent.end());
  return extent;
}

DataType LayerRow::dtype() const {
  return (*this)[Column::dtype].empty() ? DataType::fp32
                                        : parse_enum<DataType>(lower_case((*this)[Column::dtype]), "dtype");
}

// One table may hold both kinds.
bool LayerRow::is_recurrent() const {
  if (!recurrent) return false;
  for (const Column column : {Column::c, Column::k, Column::filter}) {
    if ((*this)[column].empty()) continue;
    if (!recurrent->has(RnnColumn::cell)) return false;
    throw InputError(fmt::format("the layer has both a cell and a {}", name_of(column)));
  }
  return true;
}

ConvProblem LayerRow::shape() const {
  for (const Column column : {Column::c, Column::input, Column::k, Column::filter}) {
    if ((*this)[column].empty())
      throw InputError(fmt::format("the layer has no value for {}", name_of(column)));
  }
  const auto word = [&](Column column, const char* otherwise) {
    return (*this)[column].empty() ? otherwise : lower_case((*this)[column]);
  };
  ConvProblem p;
  p.dtype = dtype();
  p.layout =
      make_layout(rank(), is_channels_last(parse_enum<Layout>(word(Column::layout, "nchw"), "layout")));
  p.n = number(Column::batch, kDefaultBatch);
  p.c = number(Column::c, 0);
  p.k = number(Column::k, 0);
  p.groups = number(Column::groups, 1);
  p.input = extent(Column::input, 1);
  p.filter = extent(Column::filter, 1);
  p.stride = extent(Column::stride, 1);
  p.padding = extent(Column::padding, 0);
  p.dilation = extent(Column::dilation, 1);
  p.output_padding = extent(Column::output_padding, 0);
  p.transposed = parse_yes_or_no("transposed", word(Column::transposed, "no"));
  if (!p.transposed && p.output_padding != Extent{})
    throw InputError("output_padding needs transposed = yes");
  if (word(Column::padding, "") == "same") {
    ConvProblem unpadded = p;
    unpadded.transposed = true;  // checks the sizes' ranges, and not whether the filter fits
    validate(unpadded);
    p.padding = same_padding(p);
  }
  validate(p);
  return p;
}

std::vector<Layer> LayerRow::layers(const LayerRow& defaults, const WarnOfLayer& warn) const {
  LayerRow row = defaults;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (!cells_.at(i).empty()) row.cells_.at(i) = cells_.at(i);
  }
  Layer layer{.name = one_line(clean_text(row[Column::name], run_limits::kNameBytes)),
              .count = row.number(Column::count, 1)};
  if (layer.count > kMaxLayerCount) {
    throw InputError(fmt::format("count is {}, but must be at most {}", layer.count, kMaxLayerCount));
  }
  if (!row[Column::problem].empty()) {
    for (auto i = static_cast<std::size_t>(Column::c); i < static_cast<std::size_t>(Column::problem); ++i) {
      if (cells_.at(i).empty()) continue;
      throw InputError(fmt::format("the layer has both a problem key and a {}", names_of(Column{}).at(i)));
    }
    if (recurrent && recurrent->has(RnnColumn::cell))
      throw InputError("the layer has both a problem key and a cell");
    layer.problem = row[Column::problem];
    return {layer};
  }
  std::optional<std::string> key;
  if (is_recurrent()) {
    const auto warn_of_layer = [&](const std::string& cause, std::string_view) { warn(cause, layer.name); };
    key = recurrent.value_or(RnnRow()).key(
        defaults.recurrent.value_or(RnnRow()),
        {row.dtype(), row.number(Column::batch, kDefaultBatch), !(*this)[Column::batch].empty()},
        warn_of_layer);
  } else {
    row.find_channels_in_input(warn);
    key = to_key(row.shape());
  }
  std::vector<Layer> layers;
  if (!key) return layers;
  for (const Direction direction : parse_directions(row[Column::direction])) {
    layer.problem = vary(*key, {.direction = direction});
    layers.push_back(layer);
  }
  return layers;
}

}  // namespace convwatch
