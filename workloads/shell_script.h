#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "workloads/input/diagnostics.h"
#include "workloads/input/lines.h"

namespace convwatch {

// Follows as much of sh as lists of commands use: NAME=VALUE, `for` over plain words, and functions. Nothing
// is run.
class ShellScript {
 public:
  explicit ShellScript(input::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  // The commands of a line, with the variables that the script has set filled in, and one for each value of
  // the loops whose variables they use. Any other variable stays as it is. Throws InputError.
  std::vector<std::string> commands(const input::Line& line);

  // After the last line: the commands of the functions that were never called, each with its function's line.
  std::vector<std::pair<std::size_t, std::string>> uncalled_commands();

 private:
  struct Variable {
    std::string value;  // may name the variables of loops
    bool is_set_in_branch = false;
  };
  struct Loop {
    std::string name;
    std::vector<std::string> values;  // empty where they are not known
  };

  struct Function {
    std::vector<std::string> statements;
    std::size_t line = 0;
    bool is_called = false;
  };
  struct Call {
    std::vector<std::string> arguments;
    std::map<std::string, std::optional<Variable>> hidden;  // by its parameters and local variables
  };

  bool define(std::string_view statement, std::size_t line);
  void run(std::string_view statement, std::size_t line);
  void call_for_each_turn(const std::string& statement, std::size_t first_loop, std::size_t line);
  void call(std::string_view statement, std::size_t line);
  void hide(const std::string& name);
  void set_parameters();
  bool follow(std::string_view statement, std::size_t line);
  bool assign(std::string_view statement, std::size_t line);
  void begin_loop(std::string_view header, std::size_t line);
  std::string with_variables(std::string_view text, std::size_t line);
  std::vector<std::string> unrolled(std::string text) const;

  input::Diagnostics& diagnostics_;
  std::map<std::string, Variable, std::less<>> variables_;
  std::vector<Loop> loops_;
  int branch_depth_ = 0;
  std::map<std::string, Function, std::less<>> functions_;
  std::string defining_;  // the function whose statements are being read
  int brace_depth_ = 0;
  std::vector<Call> calls_;
  std::size_t bytes_called_ = 0;
  std::string comment_end_;  // of `: <<END`
  std::vector<std::string> commands_;
};

}  // namespace convwatch
