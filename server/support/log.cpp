#include "server/support/log.h"

#include <algorithm>
#include <cstdio>

#include "server/support/json_writer.h"
#include "server/support/secrets.h"

namespace convwatch::server {
namespace {

LogLevel threshold = LogLevel::info;
LogFormat line_format = LogFormat::text;

std::string json_line(Timestamp time, LogLevel level, std::string_view message,
                      std::initializer_list<LogField> fields) {
  JsonWriter json;
  json.begin_object().field("time", time).field("level", level).field("message", message);
  for (const LogField& field : fields) {
    json.key(field.name);
    field.is_number ? json.value(field.number) : json.value(field.text);
  }
  return json.end_object().take();
}

std::string text_line(Timestamp time, LogLevel level, std::string_view message,
                      std::initializer_list<LogField> fields) {
  std::string line = format_timestamp(std::chrono::floor<std::chrono::seconds>(time));
  line.append(" ").append(name_of(level)).append(" ").append(message);
  for (const LogField& field : fields) {
    line.append(" ").append(field.name).append("=");
    if (field.is_number) {
      append_json_number(line, field.number);
    } else if (field.text.empty() || field.text.find_first_of(" \"=") != std::string_view::npos) {
      append_json_string(line, field.text);
    } else {
      line += field.text;
    }
  }
  return one_line(line);
}

}  // namespace

void configure_log(LogLevel level, LogFormat format) {
  threshold = level;
  line_format = format;
}

void log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields) {
  if (level < threshold) return;
  const auto write_line = line_format == LogFormat::json ? json_line : text_line;
  // A token pasted into the wrong place, such as a target's name, must not be kept here either.
  const std::string line = hide_tokens(write_line(now(), level, message, fields)) + '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace convwatch::server
