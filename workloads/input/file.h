#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// From a path to text, for every file that users write or bring.
namespace convwatch::input {

// Of a file, and of what it unpacks to.
inline constexpr std::size_t kMaxBytes = std::size_t{1} << 30;

// The bytes of a file or pipe; "-" is standard input. Throws InputError.
std::string read_file(const std::string& path);

// Unpacks bzip2 and gzip, converts UTF-16 to UTF-8, and refuses what is not text.
// Throws InputError, which names `path`.
std::string decode(std::string bytes, std::string_view path, std::size_t max_bytes = kMaxBytes);

// How messages name a path.
std::string display_name(std::string_view path);

// A suite name from a file's: no folder, extension or date, which would make each night's file a new suite.
std::string suite_name_of(std::string_view path, std::string_view otherwise);

}  // namespace convwatch::input
