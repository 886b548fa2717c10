#include "test/doubles/miopen/settings.h"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace miopen_double {
namespace {

std::string appended_text() {
  Dl_info self{};
  require(dladdr(reinterpret_cast<void*>(&appended_text), &self) != 0,
          "the library cannot find its own file");
  std::ostringstream file;
  file << std::ifstream(self.dli_fname, std::ios::binary).rdbuf();
  const std::string text = file.str();
  const std::string marker = "#settings\n";
  const std::size_t at = text.rfind(marker);
  const std::string tail = at == std::string::npos ? "" : text.substr(at + marker.size());
  // In a file with nothing appended, the last marker is the string above, and binary data follows it.
  return tail.find('\0') == std::string::npos ? tail : "";
}

Settings::Database parse_database(const std::string& value) {
  if (value == "hit") return Settings::Database::hit;
  if (value == "miss") return Settings::Database::miss;
  require(value == "disabled", "unknown database setting");
  return Settings::Database::disabled;
}

Settings read_settings() {
  Settings read;
  std::istringstream lines(appended_text());
  for (std::string name, value; lines >> name >> std::ws && std::getline(lines, value);) {
    if (name == "database") {
      read.database = parse_database(value);
    } else if (name == "withdraw") {
      read.withdraw.insert(std::stoull(value));
    } else if (name == "above_bytes") {
      read.above_bytes = std::stoll(value);
    } else if (name == "drop") {
      read.drop = std::stoull(value);
    } else if (name == "fail") {
      read.fail = std::stoull(value);
    } else if (name == "crash") {
      read.crash = std::stoull(value);
    } else if (name == "extra") {
      read.extra = std::stoull(value);
    } else if (name == "hasty") {
      read.hasty = value == "1";
    } else if (name == "loses_gradient") {
      read.loses_gradient = value == "1";
    } else if (name == "pace_us") {
      read.pace_us = std::stoll(value);
    } else if (name == "log") {
      read.log = value;
    } else {
      misuse("unknown setting " + name);
    }
  }
  return read;
}

}  // namespace

const Settings& settings() {
  static const Settings read = read_settings();
  return read;
}

void log_event(const std::string& line) {
  if (!settings().log.empty()) std::ofstream(settings().log, std::ios::app) << line << '\n';
}

void misuse(const std::string& what) {
  std::fprintf(stderr, "MIOpen double: misuse: %s\n", what.c_str());
  std::abort();
}

}  // namespace miopen_double
