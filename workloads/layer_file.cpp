#include "workloads/layer_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "protocol/ops/facts.h"
#include "protocol/run.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"
#include "workloads/layer_row.h"
#include "workloads/layer_table.h"

namespace convwatch {
namespace {

using input::trim;

constexpr std::size_t kMaxSuiteNameBytes = 200;
constexpr int kMaxLinesInCell = 100;

bool is_key(std::string_view line) {
  if (!is_of_known_operation(line)) return false;
  line.remove_prefix(operation_of(line).size());
  return line.starts_with("-fwd-") || line.starts_with("-dgrad-") || line.starts_with("-wgrad-");
}

bool is_total(std::string_view row) {
  row = trim(row, " \t,;|\"*");
  return input::lower_case(row.substr(0, row.find_first_of(" \t,;|\":*"))) == "total";
}

// Nothing but separators, the rule under a header, or a comment after them.
bool is_blank(std::string_view row) {
  row = trim(row, "-=|:,;\" \t");
  return row.empty() || (row.starts_with('#') && row.find_first_of(",;|\t") == std::string_view::npos);
}

// In a size, "224,224" may be two numbers. "16,000" cannot.
std::string plain_value(Column column, const std::string& cell, char separator) {
  const bool is_number = column == Column::count || column == Column::batch || column == Column::c ||
                         column == Column::k || column == Column::groups;
  const bool is_long_input = column == Column::input && input::contains(cell, ",0");
  return is_number || is_long_input ? input::without_thousands(cell, separator) : cell;
}

std::string column_list() {
  return fmt::format("{}", fmt::join(names_of(Column{}), ", "));
}

std::string recurrent_column_list() {
  return fmt::format("name, count, {}, batch, dtype, direction, problem, note",
                     fmt::join(names_of(RnnColumn{}), ", "));
}

std::string_view column_name(const AnyColumn& column) {
  const Column* shared = std::get_if<Column>(&column);
  return shared != nullptr ? name_of(*shared) : name_of(std::get<RnnColumn>(column));
}

class LayerFileReader {
 public:
  explicit LayerFileReader(input::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void read(const input::Line& line) {
    const std::string_view bare = trim(input::without_comment(line.text), " \t,;");
    if (is_blank(line.text)) return;
    if (read_setting(bare)) return;
    if (is_key(bare) && bare.find_first_of(" \t,;|") == std::string_view::npos) {
      LayerRow row;
      row.set(Column::problem, bare);
      add(row, line.number);
    } else if (std::optional<TableHeader> header = find_header(line.text)) {
      read_header(std::move(*header), line);
    } else if (header_ && is_total(line.text)) {
      diagnostics_.warn(line.number, "skipped a row of totals");
    } else if (header_) {
      add_row(line);
    } else if (!line.typed) {
      diagnostics_.warn(line.number, "skipped a line that comes before the table's header", line.text);
    }
  }

  // A spreadsheet's first heading may be #, and its first cell may begin with one.
  void read_comment(const input::Line& line) {
    if (!line.text.starts_with('#')) return;
    std::optional<TableHeader> header = find_header(line.text);
    if (header && header->separator != ' ' && header->headings.front() == "#" && begins_layers(line.text))
      return read_header(std::move(*header), line);
    if (!header_ || header_->separator == ' ' || !input::fits(line.text, "#9")) return;
    const std::optional<Column> first = find_column(header_->headings.front());
    if ((!first || first == Column::name) &&
        split_row(line, header_->separator).size() == header_->headings.size()) {
      diagnostics_.warn(
          line.number, "took a row for a comment; if it is a layer, put its first cell in quotes", line.text);
    }
  }

  // A spreadsheet's cell may hold line breaks, so its row goes on until the quote is closed.
  std::string whole_row(std::string row, input::LineReader& lines) const {
    if (!header_ || header_->separator == ' ' ||
        split_cells(row, header_->separator, header_->headings.size()))
      return row;
    for (int i = 0; i < kMaxLinesInCell; ++i) {
      const std::optional<input::Line> more = lines.next();
      if (!more) break;
      row.append(" ").append(more->text);
      if (std::ranges::count(row, '"') % 2 == 0) return row;
    }
    throw InputError("a quote is not closed");
  }

  LayerFile finish() {
    if (!file_.layers.empty()) return std::move(file_);
    throw diagnostics_.error(header_
                                 ? "the table has no layers"
                                 : "holds no MIOpenDriver command, no problem key, and no table of layers "
                                   "with a header such as: name c input k filter stride padding");
  }

 private:
  bool read_setting(std::string_view line) {
    const std::size_t equals = line.find('=');
    const std::string name = input::lower_case(trim(line.substr(0, equals)));
    if (equals == std::string_view::npos || name.find_first_of(" \t,;|") != std::string::npos) return false;
    const std::string_view value = trim(trim(line.substr(equals + 1)), "\"");
    const std::optional<Column> column = find_column(name);
    if (name == "suite") {
      file_.suite = one_line(clean_text(value, kMaxSuiteNameBytes));
    } else if (name == "description") {
      file_.description = one_line(clean_text(value, run_limits::kTextBytes));
    } else if (column && column != Column::problem) {
      if (value.empty()) throw InputError(name + " has no value");
      defaults_.set(*column, value);
    } else if (const std::optional<RnnColumn> own = find_rnn_column(name)) {
      if (value.empty()) throw InputError(name + " has no value");
      (defaults_.recurrent ? *defaults_.recurrent : defaults_.recurrent.emplace()).set(*own, value);
    } else if (name != "\"sep" && name != "sep") {  // Excel's hint; the header shows the separator
      throw InputError(fmt::format("setting {} is not suite, description or one of the columns {}, {}",
                                   excerpt(name), column_list(), fmt::join(names_of(RnnColumn{}), ", ")));
    }
    return true;
  }

  void read_header(TableHeader header, const input::Line& line) {
    if (header.separator == '\t') header.headings.insert(header.headings.begin(), line.indent_tabs, "");
    columns_ = header.columns();
    is_recurrent_ = header.is_recurrent();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string& heading = header.headings[i];
      if (columns_[i] != AnyColumn()) {
        if (std::ranges::count(columns_, columns_[i]) > 1)
          throw InputError(fmt::format("column {} appears twice", column_name(columns_[i])));
      } else if (!heading.empty() && resembles_a_column(heading, is_recurrent_)) {
        throw InputError(fmt::format("column {} is not one of {}", excerpt(heading),
                                     is_recurrent_ ? recurrent_column_list() : column_list()));
      } else if (!heading.empty()) {
        diagnostics_.warn(line.number, "ignored the unknown column " + excerpt(heading));
      }
    }
    header_ = std::move(header);
  }

  // Empty if a quote is not closed.
  Cells split_row(const input::Line& line, char separator) const {
    const std::size_t margin = separator == '\t' ? line.indent_tabs : 0;
    const std::size_t columns = header_->headings.size() - std::min(margin, header_->headings.size());
    Cells cells = split_cells(line.text, separator, columns).value_or(Cells());
    if (!cells.empty()) cells.insert(cells.begin(), margin, "");
    return cells;
  }

  // A title such as "Stage 2", alone in its row.
  bool is_section(const input::Line& line) const {
    if (header_->separator == ' ') return false;
    Cells cells = split_row(line, header_->separator);
    std::erase(cells, "");
    if (cells.size() != 1 || input::fits(cells[0], "9") || is_of_known_operation(cells[0])) return false;
    // Several figures are a row with another separator.
    std::ranges::replace_if(
        cells[0], [](char c) { return c == ',' || c == ';' || c == '|'; }, ' ');
    const auto is_figure = [](const std::string& word) { return input::fits(word, "9"); };
    return std::ranges::count_if(split_cells(cells[0], ' ').value_or(Cells()), is_figure) <= 1;
  }

  // With settings for all else, a name alone is a layer.
  void add_row(const input::Line& line) {
    try {
      add(read_row(line), line.number);
    } catch (const InputError&) {
      if (!is_section(line)) throw;
      diagnostics_.warn(line.number, "skipped a row that holds only a title", line.text);
    }
  }

  Cells cells_of(const input::Line& line) const {
    const Cells& headings = header_->headings;
    const bool aligned_by_hand = header_->separator == '\t' && !input::contains(line.text, "\t");
    const char separator = aligned_by_hand ? ' ' : header_->separator;
    Cells cells = split_row(line, separator);
    if (cells.empty()) throw InputError("a quote is not closed");
    while (cells.size() > headings.size() && cells.back().empty()) cells.pop_back();
    // Where spaces separate, a cell that is left out would shift the others into the wrong columns.
    if (cells.size() > headings.size() || (separator == ' ' && cells.size() < headings.size())) {
      throw InputError(fmt::format("the row has {} cells, but the header has {}{}", cells.size(),
                                   headings.size(),
                                   cells.size() < headings.size() ? "; write - for a default" : ""));
    }
    return cells;
  }

  LayerRow read_row(const input::Line& line) const {
    const Cells cells = cells_of(line);
    LayerRow row;
    RnnRow recurrent;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (const Column* column = std::get_if<Column>(&columns_[i])) {
        row.set(*column, plain_value(*column, cells[i], header_->separator));
      } else if (const RnnColumn* own = std::get_if<RnnColumn>(&columns_[i])) {
        const bool is_number = *own != RnnColumn::lengths && *own != RnnColumn::dropout;
        recurrent.set(*own, is_number ? input::without_thousands(cells[i], header_->separator) : cells[i]);
      }
    }
    if (is_recurrent_) row.recurrent = std::move(recurrent);
    return row;
  }

  void add(const LayerRow& row, std::size_t line) {
    const auto warn = [&](const std::string& cause, std::string_view text) {
      diagnostics_.warn(line, cause, text);
    };
    for (Layer& layer : row.layers(defaults_, warn)) {
      const auto [named, is_new] =
          by_name_.try_emplace({layer.name, facts_of(layer.problem).direction}, layer.problem);
      if (!layer.name.empty() && !is_new && named->second != layer.problem) {
        diagnostics_.warn(line, "an earlier layer of another shape has the same name", layer.name);
      }
      file_.layers.push_back(std::move(layer));
    }
  }

  input::Diagnostics& diagnostics_;
  LayerFile file_;
  LayerRow defaults_;
  std::optional<TableHeader> header_;
  std::vector<AnyColumn> columns_;  // of the header
  bool is_recurrent_ = false;
  std::map<std::pair<std::string, std::optional<Direction>>, std::string> by_name_;
};

}  // namespace

LayerFile read_layer_file(std::string_view text, input::Diagnostics& diagnostics) {
  LayerFileReader reader(diagnostics);
  input::LineReader lines(text);
  while (std::optional<input::Line> line = lines.next_or_comment()) {
    try {
      if (line->is_comment) {
        reader.read_comment(*line);
        continue;
      }
      const std::string row = reader.whole_row(std::string(line->text), lines);
      line->text = row;
      reader.read(*line);
    } catch (const InputError& error) {
      throw diagnostics.error(line->number, error.what());
    }
  }
  return reader.finish();
}

bool begins_layers(std::string_view line) {
  if (is_key(line)) return true;
  // A program's own output can hold a few of the columns' names, but is not made of them.
  const std::optional<TableHeader> header = find_header(line);
  // A benchmark of recurrent layers prints their sizes under the same headings.
  if (header && header->is_recurrent() &&
      std::ranges::count(header->headings, RnnColumn::cell, find_rnn_column) == 0)
    return false;
  return header && header->known_columns() >= std::min<std::size_t>(header->headings.size(), 4);
}

}  // namespace convwatch
