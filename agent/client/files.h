#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace convwatch::agent {

// "-" is standard input. Throws InputError with the cause.
std::string read_file(const std::filesystem::path& path);

// Replaces the file whole or not at all, and returns once it is on disk. "-" is standard output; it, pipes
// and devices are written in place. Throws std::system_error.
void write_file(const std::filesystem::path& path, std::string_view content);

// Throws InputError, which names `flag`, if write_file is bound to fail: better before a run than after it.
void require_writable(const std::filesystem::path& path, std::string_view flag);

// Whether write_file() replaces the file, so that a second call leaves nothing of the first.
bool is_plain_file(const std::filesystem::path& path);

}  // namespace convwatch::agent
