#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// Small steps over text, shared by the readers of users' files.
namespace convwatch::input {

std::string_view trim(std::string_view text, std::string_view characters = " \t");
std::string lower_case(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);

// Whether `text` begins like `pattern`, in which 9 stands for any digit.
bool fits(std::string_view text, std::string_view pattern);

// Removes `prefix` if `text` begins with it.
bool consume(std::string_view& text, std::string_view prefix);

// Takes what precedes the first `separator`, or everything, off `text`, and the separator with it.
std::string_view take_until(std::string_view& text, char separator);

// What follows the first `marker`.
std::optional<std::string_view> after(std::string_view text, std::string_view marker);

// Cuts at a # that follows white space.
std::string_view without_comment(std::string_view text);

// Each needs the whole of `text` to be the number. A real may be nan or inf.
std::optional<std::int64_t> to_integer(std::string_view text);
std::optional<double> to_real(std::string_view text);

}  // namespace convwatch::input
