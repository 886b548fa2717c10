#include "agent/report/page.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cctype>

#include "protocol/text.h"

namespace convwatch::agent {
namespace {

std::string printable(std::string_view text) {
  return one_line(clean_text(text, text.size()));
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

// GitHub looks for mentions, issues and addresses in the rendered text, where a backslash is gone. Whether
// one that begins in `before` would go on with `next`.
bool continues_reference(std::string_view before, unsigned char next) {
  const auto follows = [before](std::string_view end) {
    return before.size() >= end.size() &&
           strncasecmp(before.data() + before.size() - end.size(), end.data(), end.size()) == 0;
  };
  if (follows("@")) return next != ' ';
  if (follows("#") || follows("gh-")) return std::isdigit(next) != 0;
  return (follows(":") && next == '/') || (follows("www") && next == '.');
}

// For a link's <destination>.
std::string destination(std::string_view url) {
  std::string out;
  for (const char c : printable(url)) {
    const bool special = std::string_view(" <>\\|").find(c) != std::string_view::npos;
    out += special ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

}  // namespace

std::string Page::escaped(std::string_view text) const {
  if (markup_ == Markup::text) return printable(text);
  constexpr std::string_view kZeroWidthSpace = "&#8203;";
  const std::string plain = printable(text);
  std::string out;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const char c = plain[i];
    if (continues_reference({plain.data(), i}, static_cast<unsigned char>(c))) out += kZeroWidthSpace;
    if (std::string_view("\\`*_[]<>|&~#$").find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

void Page::separate() {
  if (!out_.empty() && !out_.ends_with("\n\n")) out_ += '\n';
}

void Page::heading(std::string_view text) {
  separate();
  out_ += (markup_ == Markup::markdown ? "### " : "") + escaped(text) + "\n";
}

void Page::line(std::string_view text) {
  if (markup_ == Markup::markdown) separate();
  out_ += escaped(text) + "\n";
}

void Page::item(std::string_view text, std::string_view url) {
  out_ += (markup_ == Markup::markdown ? "- " : "  ") + escaped(text);
  if (!url.empty())
    out_ +=
        markup_ == Markup::markdown ? " ([details](<" + destination(url) + ">))" : "\n    " + printable(url);
  out_ += '\n';
}

void Page::command(std::string_view text) {
  // Six spaces make a code block inside a list item, and nothing in the text can end it.
  out_ +=
      markup_ == Markup::markdown ? "\n      " + printable(text) + "\n\n" : "    " + printable(text) + "\n";
}

void Page::table(const Table& table) {
  if (table.rows.empty()) return;
  std::vector<std::string> lines(table.rows.size() + 1);
  std::string rule = "|";
  const bool markdown = markup_ == Markup::markdown;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (std::ranges::all_of(table.rows, [&](const auto& row) { return row.at(c).empty(); })) continue;
    std::vector<std::string> cells{escaped(table.columns[c].title)};
    for (const auto& row : table.rows) cells.push_back(escaped(row.at(c)));
    const std::size_t width = width_of(std::ranges::max(cells, {}, width_of));
    const bool right = table.columns[c].align == Table::Align::right;
    rule += right ? "---:|" : "---|";
    for (std::size_t r = 0; r < cells.size(); ++r) {
      const std::string gap(width - width_of(cells[r]), ' ');
      lines[r] += markdown ? "| " + cells[r] + " " : (right ? gap + cells[r] : cells[r] + gap) + "  ";
    }
  }
  separate();
  for (std::string& line : lines) {
    out_ += markdown ? line + "|\n" : line.erase(line.find_last_not_of(' ') + 1) + "\n";
    if (markdown && &line == lines.data()) out_ += rule + "\n";
  }
  out_ += '\n';
}

}  // namespace convwatch::agent
