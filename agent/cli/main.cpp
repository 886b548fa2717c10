#include <algorithm>
#include <span>

#include "agent/cli/commands.h"
#include "agent/cli/console.h"
#include "agent/cli/no_verdict.h"
#include "agent/client/http.h"

namespace convwatch::agent {
namespace {

// `git bisect run` would take exit code 2 or 3 for a bad commit, and blame it for a typing error.
bool answers_to_git(std::span<const char* const> words) {
  return words.size() > 1 && std::string_view(words[1]) == "bisect" &&
         std::ranges::any_of(words, [](std::string_view word) { return word.starts_with("--library"); });
}

template <class Command>
Exit execute_with_reports(const Command& command) {
  if constexpr (requires { command.destination; }) {
    leave_no_verdict(command.destination, "convwatch-agent has not finished");
    try {
      return execute(command);
    } catch (const std::exception& error) {
      leave_no_verdict(command.destination, error.what());
      throw;
    }
  } else {
    return execute(command);
  }
}

Exit run(int argc, const char* const* argv) {
  Exit failure = Exit::cannot_run;
  try {
    return std::visit([](const auto& command) { return execute_with_reports(command); },
                      parse_arguments(argc, argv));
  } catch (const InputError& error) {
    say(error.what());
    failure = Exit::bad_input;
  } catch (const ServerError& error) {
    say(error.what());
    if (error.kind() == ServerError::Kind::refused) failure = Exit::bad_input;
  } catch (const std::exception& error) {
    say(error.what());
  }
  return answers_to_git({argv, argv + argc}) ? Exit::stop_bisection : failure;
}

}  // namespace
}  // namespace convwatch::agent

int main(int argc, char** argv) {
  return static_cast<int>(convwatch::agent::run(argc, argv));
}
