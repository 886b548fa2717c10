#include "workloads/layer_table.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "workloads/input/scan.h"

namespace convwatch {
namespace {

using input::trim;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t best = std::min({row[i - 1] + 1, row[i] + 1, diagonal + (c == to[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

bool has_delimited_number(std::string_view line) {
  for (auto at = line.find_first_of(",;|"); at != std::string_view::npos;
       at = line.find_first_of(",;|", at + 1)) {
    if (input::fits(trim(line.substr(at + 1), " \""), "9")) return true;
  }
  return false;
}

}  // namespace

std::size_t TableHeader::known_columns() const {
  const bool recurrent = is_recurrent();
  return std::ranges::count_if(headings, [&](const std::string& cell) {
    return find_column(cell) || (recurrent && find_rnn_column(cell));
  });
}

// A table of convolutions may have a column of its own that is called bias, or the like.
bool TableHeader::is_recurrent() const {
  const auto has = [&](RnnColumn column) {
    return std::ranges::count(headings, column, find_rnn_column) > 0;
  };
  const bool has_cell_and_hidden = has(RnnColumn::cell) && has(RnnColumn::hidden);
  return has_cell_and_hidden || (!has_convolutions() && (has(RnnColumn::hidden) || has(RnnColumn::steps) ||
                                                         has(RnnColumn::lengths)));
}

bool TableHeader::has_convolutions() const {
  return std::ranges::any_of(headings, [](const std::string& cell) {
    const std::optional<Column> column = find_column(cell);
    return column >= Column::c && column <= Column::output_padding && column != Column::input;
  });
}

std::vector<AnyColumn> TableHeader::columns() const {
  const bool recurrent = is_recurrent();
  const bool only_recurrent = recurrent && !has_convolutions();
  std::vector<AnyColumn> all(headings.size());
  for (std::size_t i = 0; i < headings.size(); ++i) {
    if (const std::optional<Column> column = find_column(headings[i])) {
      all[i] = only_recurrent && column == Column::input ? AnyColumn(RnnColumn::features) : *column;
    } else if (const std::optional<RnnColumn> own = find_rnn_column(headings[i]); own && recurrent) {
      all[i] = *own;
    }
  }
  return all;
}

std::optional<TableHeader> find_header(std::string_view line) {
  if (find_column(trim(line, "\"")) == Column::problem) return TableHeader{' ', {"problem"}};
  const auto split = [&](char separator) {
    return TableHeader{separator, split_cells(line, separator).value_or(Cells())};
  };
  const auto weight = [](const TableHeader& header) { return header.known_columns(); };
  TableHeader best;
  for (const char separator : {',', ';', '|', '\t'}) {
    // Headings that several tabs align are not a spreadsheet's.
    if (separator == '\t' && input::contains(line, "\t\t")) continue;
    TableHeader header = split(separator);
    if (header.headings.size() < 2) continue;
    if (std::pair(weight(header), header.headings.size()) > std::pair(weight(best), best.headings.size()))
      best = std::move(header);
  }
  // The words in a row's note are not headings. Nor are those of a heading such as "Input size", but they do
  // show that the line is a header.
  TableHeader words = has_delimited_number(line) ? TableHeader() : split(' ');
  const bool is_delimited = best.headings.size() >= 4 && words.known_columns() < words.headings.size();
  if (std::max(weight(best), weight(words)) < 2) return std::nullopt;
  if (weight(words) > weight(best) && !is_delimited) best = std::move(words);
  const auto is_value = [](const std::string& cell) { return input::fits(cell, "9"); };
  return std::ranges::none_of(best.headings, is_value) ? std::optional(best) : std::nullopt;
}

bool resembles_a_column(std::string_view heading, bool is_recurrent) {
  if (heading == "#") return false;
  const std::string name = input::lower_case(heading);
  constexpr std::array kStems{"batch", "chan",   "depth", "dil",   "dir",   "filt",   "format",
                              "group", "height", "kern",  "pad",   "prec",  "repeat", "shape",
                              "size",  "step",   "strid", "trans", "width", "layout", "type"};
  constexpr std::array kRecurrentStems{"hid",  "unit", "layer",  "len",   "seq", "feat",
                                       "proj", "cell", "nonlin", "activ", "pack"};
  const auto holds = [&](const char* stem) { return input::contains(name, stem); };
  const auto is_near = [&](const char* column) { return edit_distance(name, column) <= 2; };
  if (is_recurrent &&
      (std::ranges::any_of(kRecurrentStems, holds) || std::ranges::any_of(names_of(RnnColumn{}), is_near)))
    return true;
  return std::ranges::any_of(kStems, holds) || std::ranges::any_of(names_of(Column{}), is_near);
}

}  // namespace convwatch
