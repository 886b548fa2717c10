#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "protocol/ops/terms.h"
#include "protocol/run.h"

// What each line that MIOpenDriver prints means, in every version since 2018.
namespace convwatch::agent::driver_output {

struct Verdict {
  bool passed = false;          // in the driver's view
  std::optional<double> error;  // infinity for NaN; absent from the oldest versions
  bool ran = true;              // after a failed run the driver prints the largest double as the error
  std::string_view state;       // a recurrent layer's states have verdicts of their own, after the pass's
};

// Part of the outcome of one direction.
struct Report {
  Direction direction = Direction::fwd;
  std::optional<Solver> solver;
  std::optional<double> ms;
  std::optional<Verdict> verdict;
};

// Newer drivers name a recurrent layer's direction in one line, and give its time in a later one.
struct Heading {
  Direction direction = Direction::fwd;
};
struct HeadedTime {
  double ms = 0;
};

// A message that says why a run failed.
struct Failure {
  enum class Effect {
    none,   // the driver may go on and succeed
    stop,   // what was not finished never will be
    crash,  // and what was finished is not to be trusted
  };

  Status status = Status::error;
  Effect effect = Effect::none;
};

// "Timestamp: ...; Host Name: ...; GPU Model: ..."
struct Machine {
  std::vector<std::pair<std::string, std::string>> fields;
};

struct Start {};    // the seed, printed once by each process
struct Chatter {};  // the driver's or the library's, with nothing in it for a result
struct Unknown {};

using Meaning = std::variant<Unknown, Chatter, Start, Machine, Failure, Report, Heading, HeadedTime>;

// Whatever precedes the driver's words, such as a container's name, is ignored, as is Markdown's emphasis.
// Throws InputError for a line that begins like a time or a verdict and is damaged.
Meaning interpret(std::string_view line);

// What precedes the driver's words in a line of its results, such as a rank's number. Nothing for other
// lines.
std::optional<std::string_view> prefix_of(std::string_view line);

// Of the library, the runtime, a shell or a job scheduler.
std::optional<Failure> parse_failure(std::string_view line);

// Whether a line has words that people write and programs' messages seldom do, as in "no segfault this time".
bool is_sentence(std::string_view line);

// A line that holds a command may be the report of its end, as a shell words it.
std::optional<Failure> parse_failure_of_command(std::string_view line);

// The same as interpret() for a JSON line, which drivers print under MIOPEN_PERFORMANCE_LOGS.
Meaning interpret_json(std::string_view line);

// "110/ConvAsm...". 0/UNKNOWN is the solver with no id.
Solver parse_solution(std::string_view text);

Verdict make_verdict(bool passed, std::optional<double> error);

}  // namespace convwatch::agent::driver_output
