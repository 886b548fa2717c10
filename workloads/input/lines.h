#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace convwatch::input {

// Without colour codes and other characters that a terminal does not show. Tabs and line feeds stay.
std::string visible_text(std::string_view text);

struct Line {
  std::size_t number = 0;       // from 1; of the first part of a continued line
  std::string_view text;        // trimmed and never empty; valid until the reader's next call
  std::size_t indent_tabs = 0;  // the tabs trimmed off its start: a table's empty first cells
  std::size_t indent = 0;       // the spaces and tabs trimmed off its start
  bool typed = false;           // it followed a shell prompt, or a ">" that may be one
  bool quoted = false;          // it followed the ">" of a mail's or Markdown's quotation
  bool fenced = false;          // it is in a Markdown code block
  bool is_comment = false;
};

// The lines of a text as its author meant them. Removes what editors, terminals and CI systems add (line ends
// of any kind, byte-order marks, colour codes, timestamps, quotation marks, shell prompts), joins continued
// and wrapped lines, and skips blank lines and comments.
class LineReader {
 public:
  // `text` must outlive the reader.
  explicit LineReader(std::string_view text);

  std::optional<Line> next();

  // For a table, whose first cell may begin with #.
  std::optional<Line> next_or_comment();

 private:
  std::string_view next_physical();
  bool is_wrapped(std::string_view text) const;
  std::string_view join_continued(std::string_view first);

  std::string_view rest_;
  std::string_view line_;  // what is left of the current line, after a carriage return inside it
  char line_end_ = '\n';
  std::size_t number_ = 0;
  bool in_fence_ = false;
  std::string plain_;
  std::string joined_;
};

}  // namespace convwatch::input
