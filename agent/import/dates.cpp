#include "agent/import/dates.h"

#include <cctype>
#include <ctime>
#include <set>
#include <string>

#include "agent/import/values.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

namespace chrono = std::chrono;

std::optional<Timestamp> read_as(const std::string& text, const std::string& form) {
  std::tm parts{};
  const char* end = strptime(text.c_str(), form.c_str(), &parts);
  const chrono::year_month_day day = chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (end == nullptr || *end != 0 || !day.ok() || day.year() < chrono::year(1970) ||
      day.year() > chrono::year(2199))
    return std::nullopt;
  return chrono::sys_days(day) + chrono::hours(parts.tm_hour) + chrono::minutes(parts.tm_min) +
         chrono::seconds(parts.tm_sec);
}

// The digits that stand for the 9s of the first pattern that `text` begins with. A space in a pattern is any
// separator.
std::string take_digits(std::string_view& text, std::initializer_list<std::string_view> patterns) {
  for (const std::string_view pattern : patterns) {
    std::string digits;
    std::size_t i = 0;
    for (; i < std::min(pattern.size(), text.size()); ++i) {
      if (!input::contains(pattern[i] == '9' ? "0123456789" : "-_./:T ", text.substr(i, 1))) break;
      if (pattern[i] == '9') digits += text[i];
    }
    if (i < pattern.size()) continue;
    text.remove_prefix(i);
    return digits;
  }
  return "";
}

std::optional<Timestamp> leading_date(std::string_view text) {
  const std::string day = take_digits(text, {"9999 99 99", "99999999"});
  if (!day.starts_with("20")) return std::nullopt;
  const bool goes_on = input::fits(text, "9");
  std::string time = take_digits(text, {" 99 99 99", " 999999", "999999", " 99 99", " 9999", "9999"});
  // Digits that letters follow begin a commit's hash.
  input::consume(text, "Z");
  if (!text.empty() && std::isalnum(static_cast<unsigned char>(text[0])) != 0) time.clear();
  const auto moment = read_as(day + (time + "000000").substr(0, 6), "%Y%m%d%H%M%S");
  if (goes_on && (time.empty() || !moment)) return std::nullopt;
  return moment ? moment : read_as(day, "%Y%m%d");
}

}  // namespace

std::optional<Timestamp> parse_date(std::string_view text) {
  if (text.ends_with(" UTC") || text.ends_with(" GMT")) text.remove_suffix(4);
  const std::string date(text);
  for (const char* zone : {"", "Z"}) {
    try {
      return parse_timestamp(date + zone, "date");
    } catch (const InputError&) {  // of another form
    }
  }
  // Google Benchmark's first versions, and those for Windows, where the order depends on the locale.
  std::set<Timestamp> readings;
  for (const std::string day : {"%Y-%m-%d", "%Y/%m/%d", "%Y/%m/%d-", "%y/%m/%d", "%m/%d/%y", "%d/%m/%y",
                                "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y"}) {
    for (const char* time : {"", " %T", " %r", " %R", " %I:%M %p"}) {
      if (const auto reading = read_as(date, day + time)) readings.insert(*reading);
    }
  }
  if (const auto reading = read_as(date, "%a %b %d %T %Y")) readings.insert(*reading);
  return readings.size() == 1 ? std::optional(*readings.begin()) : std::nullopt;
}

void set_date(Imported& imported, std::string_view text) {
  imported.build_date = parse_date(text);
  imported.unread_date = imported.build_date ? "" : as_name(text);
}

std::optional<Timestamp> date_in_path(std::string_view path) {
  std::optional<Timestamp> last;
  for (auto at = path.find("20"); at != std::string_view::npos; at = path.find("20", at + 1)) {
    if (at > 0 && input::fits(path.substr(at - 1), "9")) continue;
    if (const auto date = leading_date(path.substr(at))) last = date;
  }
  return last;
}

}  // namespace convwatch::agent
