#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/input_error.h"

namespace convwatch::input {

// Words what a reader has to say about the lines of one file.
class Diagnostics {
 public:
  explicit Diagnostics(std::string_view path);

  // Lines with the same `cause` share one warning, which quotes the `text` of the first.
  void warn(std::size_t line, const std::string& cause, std::string_view text = {});

  // "PATH:LINE: cause"
  InputError error(std::size_t line, std::string_view cause) const;

  // "PATH: cause", and then the first warnings, which may explain it.
  InputError error(std::string_view cause) const;

  // In the order of their first lines.
  std::vector<std::string> warnings() const;

 private:
  struct Warning {
    std::string message;
    std::vector<std::size_t> lines;  // the first few
    std::size_t count = 0;
    std::size_t last_line = 0;
  };

  std::string name_;
  std::map<std::string, Warning> by_cause_;
};

}  // namespace convwatch::input
