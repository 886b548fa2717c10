#include "server/support/csv_writer.h"

#include <cmath>

#include "protocol/text.h"

namespace convwatch::server {
namespace {

bool may_start_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
}

}  // namespace

void CsvWriter::number(double value) {
  if (std::isfinite(value)) append_json_number(out_, value);
}

void CsvWriter::text(std::string_view value) {
  // Semicolons and tabs separate cells in some locales' spreadsheets.
  const bool quoted = value.find_first_of(",;\t\"\r\n") != std::string_view::npos;
  if (quoted) out_ += '"';
  if (may_start_formula(value)) out_ += '\'';
  for (const char c : value) out_.append(c == '"' ? 2 : 1, c);
  if (quoted) out_ += '"';
}

}  // namespace convwatch::server
