#include "workloads/input/cells.h"

#include <algorithm>

#include "workloads/input/scan.h"

namespace convwatch::input {

namespace {

// Markdown's **bold** and `code`.
std::string_view without_markup(std::string_view cell) {
  for (const std::string_view mark : {"**", "`"}) {
    if (cell.size() > 2 * mark.size() && cell.ends_with(mark) && consume(cell, mark))
      cell.remove_suffix(mark.size());
  }
  return cell;
}

// `rest` follows a # that follows white space, in the last of `cells`.
bool begins_comment(std::string_view rest, const Cells& cells, char separator, std::size_t columns) {
  if (separator == ' ') return true;
  const std::string_view cell = trim(cells.back());
  if (!rest.empty() && !rest.starts_with(' ') && !fits(cell, "9")) return false;  // "conv #1"
  const auto more = static_cast<std::size_t>(std::ranges::count(rest, separator));
  if (more == 0) return true;
  if (columns > 0) return cells.size() + more != columns;
  return !cell.empty() && !trim(rest, " ").starts_with(separator);
}

}  // namespace

std::string without_thousands(std::string_view cell, char separator) {
  const std::size_t first = cell.find(',');
  std::string digits(cell);
  if (first == 0 || first > 3 || cell.starts_with('0') || (separator == ';' && cell.substr(first) == ",000"))
    return digits;
  std::string_view groups = cell.substr(first);
  while (fits(groups, ",999")) groups.remove_prefix(4);
  std::erase(digits, ',');
  return groups.empty() && to_integer(digits) ? digits : std::string(cell);
}

std::optional<Cells> split_cells(std::string_view line, char separator, std::size_t columns) {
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
    } else if (c == '#' && !quoted && i > 0 && (line[i - 1] == ' ' || line[i - 1] == '\t') &&
               begins_comment(line.substr(i + 1), cells, separator, columns)) {
      break;
    } else {
      in_tuple = c == '(' || c == '[' ? trim(cells.back()).empty() &&
                                            line.find(c == '(' ? ')' : ']', i) != std::string_view::npos
                                      : in_tuple && c != ')' && c != ']';
      cells.back() += c;
    }
  }
  if (quoted) return std::nullopt;
  for (std::string& cell : cells) cell = std::string(without_markup(trim(cell)));
  if (separator == ' ' && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace convwatch::input
