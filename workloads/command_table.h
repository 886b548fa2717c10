#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "workloads/input/cells.h"
#include "workloads/input/diagnostics.h"
#include "workloads/input/lines.h"

namespace convwatch {

// A CSV, Markdown or aligned table with a column of commands. Its header says which figures are counts.
class CommandTable {
 public:
  struct Row {
    std::string command;
    std::int64_t count = 1;
  };

  // For a line that holds no command. Gives nothing unless a heading is "command" or the like.
  static std::optional<CommandTable> from_header(const input::Line& line);

  // Gives nothing for a line that does not fit the header. Throws InputError for a count that is none.
  std::optional<Row> read(const input::Line& line, input::Diagnostics& diagnostics) const;

 private:
  input::Cells aligned_cells(std::string_view line) const;

  char separator_ = ' ';
  input::Cells headings_;
  std::size_t command_column_ = 0;
  std::size_t line_ = 0;
};

}  // namespace convwatch
