#pragma once

#include <string>
#include <string_view>

namespace convwatch {

// Users' text for an error message: in single quotes, on one line, valid UTF-8 and cut to a readable length.
std::string excerpt(std::string_view text);

// Valid UTF-8 without NUL, of at most `max_bytes`: what a run document can hold of foreign text such as a
// library's stderr. Bad bytes become '?'.
std::string clean_text(std::string_view text, std::size_t max_bytes);

// Replaces control characters by spaces, so that text cannot steer a terminal or forge a log line.
std::string one_line(std::string_view text);

// One word for a POSIX shell, quoted only if it has to be.
std::string shell_word(std::string_view text);

// `*` matches any text and `?` one byte; everything else, brackets too, matches itself.
bool glob_match(std::string_view pattern, std::string_view text);

// Three significant digits and a unit that suits them: "12.3 us", "5.54 ms", "2.87 s".
std::string format_ms(double ms);

// Appends `text` as a JSON string, quotes included. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

// Appends the shortest JSON number that reads back as `value`, or null if it is not finite.
void append_json_number(std::string& out, double value);

}  // namespace convwatch
