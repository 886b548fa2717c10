#include "workloads/command_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "protocol/ops/driver_command.h"
#include "protocol/text.h"
#include "workloads/input/scan.h"

namespace convwatch {
namespace {

using input::Cells;

// Lower case, and letters only: "# Calls" gives "calls".
std::string letters_of(std::string_view heading) {
  std::string letters = input::lower_case(heading);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  return letters;
}

bool names_commands(const std::string& heading) {
  const std::string name = letters_of(heading);
  return heading.find_first_of("$=/:") == std::string::npos &&
         (name.ends_with("command") || name == "commands" || name == "commandline" || name == "cmd" ||
          name == "driver" || name == "config");
}

bool names_counts(std::string_view heading) {
  const std::string letters = letters_of(heading);
  std::string_view name = letters;
  for (const std::string_view prefix : {"numberof", "num", "n", "of", "total", "call"}) {
    if (name != "calls") input::consume(name, prefix);
  }
  return !input::contains(heading, "%") &&
         (letters == "n" || name == "count" || name == "counts" || name == "cnt" || name == "calls" ||
          name == "uses" || name == "repeats" || name == "occurrences" || name == "frequency" ||
          name == "freq" || name == "qty");
}

Cells split(const input::Line& line, char separator, std::size_t columns) {
  Cells cells = input::split_cells(line.text, separator, columns).value_or(Cells());
  if (separator == '\t') cells.insert(cells.begin(), line.indent_tabs, "");
  return cells;
}

}  // namespace

std::optional<CommandTable> CommandTable::from_header(const input::Line& line) {
  for (const char separator : {'|', '\t', ',', ';', ' '}) {
    CommandTable table;
    table.separator_ = separator;
    table.headings_ = split(line, separator, 0);
    table.line_ = line.number;
    if (separator == ' ') {  // the unit in "time (us)" is no column
      std::erase_if(table.headings_, [](const std::string& word) { return word.find_first_of("([") == 0; });
    }
    const auto found = std::ranges::find_if(table.headings_, names_commands);
    if (table.headings_.size() < 2 || found == table.headings_.end()) continue;
    table.command_column_ = static_cast<std::size_t>(found - table.headings_.begin());
    return table;
  }
  return std::nullopt;
}

// Where spaces separate the cells, the command's ends with the value of its last flag.
Cells CommandTable::aligned_cells(std::string_view line) const {
  const Cells words = input::split_cells(line, ' ').value_or(Cells());
  const auto is_flag = [](const std::string& word) {
    return word.size() > 1 && word[0] == '-' && !input::fits(word, "-9");
  };
  const auto last_flag = std::find_if(words.rbegin(), words.rend(), is_flag);
  if (words.size() <= command_column_ || last_flag == words.rbegin() || last_flag == words.rend()) return {};
  const auto begin = words.begin() + static_cast<std::ptrdiff_t>(command_column_);
  const auto end = last_flag.base() + 1;
  // Without a figure, the header may have been a sentence that ends in "command".
  const auto is_figure = [](const std::string& word) { return input::fits(word, "9"); };
  if (begin >= end ||
      (std::none_of(words.begin(), begin, is_figure) && std::none_of(end, words.end(), is_figure)))
    return {};
  if (command_column_ > 0 && begin[-1].ends_with("MIOpenDriver")) return {};
  Cells cells(words.begin(), begin);
  cells.push_back(fmt::format("{}", fmt::join(begin, end, " ")));
  cells.insert(cells.end(), end, words.end());
  return cells.size() == headings_.size() ? cells : Cells();
}

std::optional<CommandTable::Row> CommandTable::read(const input::Line& line,
                                                    input::Diagnostics& diagnostics) const {
  const Cells cells =
      separator_ == ' ' ? aligned_cells(line.text) : split(line, separator_, headings_.size());
  if (cells.size() <= command_column_ || cells.size() > headings_.size() ||
      driver_operation(cells[command_column_]).empty())
    return std::nullopt;
  Row row{cells[command_column_]};
  const auto counts =
      static_cast<std::size_t>(std::ranges::find_if(headings_, names_counts) - headings_.begin());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i == command_column_ || headings_[i].empty() || cells[i].empty() || cells[i] == "-") continue;
    if (i != counts) {
      diagnostics.warn(line_,
                       "ignored the column " + excerpt(headings_[i]) + "; counts are headed count or calls");
      continue;
    }
    const std::string text = input::without_thousands(cells[i], separator_);
    row.count = input::to_integer(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text).value_or(0);
    if (row.count < 1) {
      throw InputError(fmt::format("column {}: {} is not a whole number above 0", excerpt(headings_[i]),
                                   excerpt(cells[i])));
    }
  }
  return row;
}

}  // namespace convwatch
