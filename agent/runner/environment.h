#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "agent/wire/installation.h"
#include "protocol/run.h"

namespace convwatch::agent {

// Whether a variable steers a solver library or its runtime, and cannot be taken for a secret.
bool is_recorded_variable(std::string_view name, std::string_view value);

// host, kernel, and each recorded variable as env.NAME.
StringMap machine_environment();

// In hexadecimal; empty if the file cannot be read or a stop is requested.
std::string sha256_of_file(const std::string& path, const std::stop_token& stop);

// library_sha256, which covers the file and all parts; where there are parts, also library_file_sha256 and
// PART_sha256, which tell what changed. A hash over a file that cannot be read is "unknown".
StringMap library_hashes(const std::string& file, const Installation& installation,
                         const std::stop_token& stop);

}  // namespace convwatch::agent
