#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

namespace convwatch::agent {

// To standard output, at once. A reader that went away does not end the run.
void print(std::string_view text);

// To standard error, after the program's name.
void say(const std::string& message);

// Those that this process has not said yet. Any thread may call it.
void say_once(const std::vector<std::string>& messages);

// From here on, the first SIGINT, SIGTERM or SIGHUP only sets interrupted(); a second ends the process.
void catch_interrupts();
const std::atomic<bool>& interrupted();

}  // namespace convwatch::agent
