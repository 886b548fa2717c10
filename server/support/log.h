#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "protocol/enum_names.h"

// The server's log on stderr: one event a line. Never pass a token, a webhook address or a database address.
//   log(LogLevel::info, "run stored", {{"target", run.target}, {"results", run.results.size()}});
namespace convwatch::server {

enum class LogLevel { debug, info, warning, error };
enum class LogFormat { text, json };

constexpr auto names_of(LogLevel) {
  return std::array{"debug", "info", "warning", "error"};
}
constexpr auto names_of(LogFormat) {
  return std::array{"text", "json"};
}

struct LogField {
  LogField(std::string_view name, std::string_view text) : name(name), text(text) {}

  template <class Number>
  requires std::is_arithmetic_v<Number> LogField(std::string_view name, Number number)
      : name(name), number(static_cast<double>(number)), is_number(true) {}

  std::string_view name;
  std::string_view text;
  double number = 0;
  bool is_number = false;
};

// Call it before other threads start.
void configure_log(LogLevel level, LogFormat format);

void log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields = {});

}  // namespace convwatch::server
