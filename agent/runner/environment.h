#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "protocol/run.h"

namespace convwatch::agent {

// Whether a variable steers a solver library or its runtime, and cannot be taken for a secret.
bool is_recorded_variable(std::string_view name, std::string_view value);

// host, kernel, and each recorded variable as env.NAME.
StringMap machine_environment();

// In hexadecimal; empty if the file cannot be read or a stop is requested.
std::string sha256_of_file(const std::string& path, const std::stop_token& stop);

}  // namespace convwatch::agent
