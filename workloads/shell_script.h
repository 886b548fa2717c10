#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/input/diagnostics.h"
#include "workloads/input/lines.h"

namespace convwatch {

// Follows as much of sh as lists of commands use: NAME=VALUE, and `for` over plain words. Nothing is run.
class ShellScript {
 public:
  explicit ShellScript(input::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  // The commands of a line, with the variables that the script has set filled in, and one for each value of
  // the loops whose variables they use. Any other variable stays as it is. Throws InputError.
  std::vector<std::string> commands(const input::Line& line);

 private:
  struct Variable {
    std::string value;  // may name the variables of loops
    bool is_set_in_branch = false;
  };
  struct Loop {
    std::string name;
    std::vector<std::string> values;  // empty where they are not known
  };

  bool follow(std::string_view statement, std::size_t line);
  bool assign(std::string_view statement, std::size_t line);
  void begin_loop(std::string_view header, std::size_t line);
  std::string with_variables(std::string_view text, std::size_t line);
  std::vector<std::string> unrolled(std::string text) const;

  input::Diagnostics& diagnostics_;
  std::map<std::string, Variable, std::less<>> variables_;
  std::vector<Loop> loops_;
  int branch_depth_ = 0;
};

}  // namespace convwatch
