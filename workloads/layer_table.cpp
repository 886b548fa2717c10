#include "workloads/layer_table.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "workloads/input/scan.h"
#include "workloads/layer_row.h"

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

std::optional<Cells> split_cells(std::string_view line, char separator) {
  Cells cells(1);
  bool quoted = false;
  bool in_tuple = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool separates = c == separator || (separator == ' ' && c == '\t');
    if (c == '"' && quoted && line.substr(i, 2) == "\"\"") {
      cells.back() += line[i++];
    } else if (c == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (separates && !quoted && !in_tuple) {
      if (separator != ' ' || !cells.back().empty()) cells.emplace_back();
    } else if (c == '#' && !quoted && i > 0 && (line[i - 1] == ' ' || line[i - 1] == '\t')) {
      break;
    } else {
      in_tuple = c == '(' ? trim(cells.back()).empty() : in_tuple && c != ')';
      cells.back() += c;
    }
  }
  if (quoted) return std::nullopt;
  for (std::string& cell : cells) cell = std::string(trim(cell));
  if (separator == ' ' && cells.back().empty()) cells.pop_back();
  return cells;
}

std::size_t TableHeader::known_columns() const {
  return std::ranges::count_if(headings,
                               [](const std::string& cell) { return find_column(cell).has_value(); });
}

std::optional<TableHeader> find_header(std::string_view line) {
  if (find_column(trim(line, "\"")) == Column::problem) return TableHeader{' ', {"problem"}};
  std::optional<TableHeader> best;
  for (const char separator : {',', ';', '|', '\t', ' '}) {
    // Headings that several tabs align are not a spreadsheet's.
    if (separator == '\t' && input::contains(line, "\t\t")) continue;
    if (separator != ' ' && line.find(separator) == std::string_view::npos) continue;
    // The words in a row's note are not headings.
    if (separator == ' ' && has_delimited_number(line)) continue;
    TableHeader header{separator, split_cells(line, separator).value_or(Cells())};
    if (header.known_columns() > (best ? best->known_columns() : 1)) best = std::move(header);
  }
  const auto is_value = [](const std::string& cell) { return input::fits(cell, "9"); };
  return best && std::ranges::none_of(best->headings, is_value) ? best : std::nullopt;
}

bool resembles_a_column(std::string_view heading) {
  const std::string name = input::lower_case(heading);
  constexpr std::array kStems{"batch", "chan",   "depth", "dil",   "dir",   "filt",   "format",
                              "group", "height", "kern",  "pad",   "prec",  "repeat", "shape",
                              "size",  "step",   "strid", "trans", "width", "layout", "type"};
  return std::ranges::any_of(kStems, [&](const char* stem) { return input::contains(name, stem); }) ||
         std::ranges::any_of(names_of(Column{}),
                             [&](const char* column) { return edit_distance(name, column) <= 2; });
}

}  // namespace convwatch
