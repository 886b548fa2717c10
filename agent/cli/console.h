#pragma once

#include <atomic>
#include <string>
#include <string_view>

namespace convwatch::agent {

// To standard output, at once. A reader that went away does not end the run.
void print(std::string_view text);

// To standard error, after the program's name.
void say(const std::string& message);

// From here on, the first SIGINT, SIGTERM or SIGHUP only sets interrupted(); a second ends the process.
void catch_interrupts();
const std::atomic<bool>& interrupted();

}  // namespace convwatch::agent
