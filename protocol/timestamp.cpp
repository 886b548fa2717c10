#include "protocol/timestamp.h"

#include <fmt/format.h>

#include <optional>

#include "protocol/input_error.h"
#include "protocol/text.h"

namespace convwatch {
namespace {

namespace chrono = std::chrono;

// Consumes text from the left, and remembers whether anything failed to match.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool good() const { return good_; }
  bool at_end() const { return rest_.empty(); }
  bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  bool skip(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_[0]) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(std::string_view any_of) { good_ = skip(any_of) && good_; }

  int number(int digits, int highest) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits, rest_.remove_prefix(1)) value = value * 10 + (rest_[0] - '0');
    good_ = good_ && digits == 0 && value <= highest;
    return value;
  }

 private:
  std::string_view rest_;
  bool good_ = true;
};

chrono::microseconds read_time_of_day(Cursor& in) {
  chrono::microseconds time = chrono::hours(in.number(2, 23));
  in.expect(":");
  time += chrono::minutes(in.number(2, 59));
  if (!in.skip(":")) return time;
  time += chrono::seconds(in.number(2, 60));
  if (!in.skip(".,")) return time;
  int unit = 100'000;
  do {
    time += chrono::microseconds(in.number(1, 9) * unit);
    unit /= 10;
  } while (in.at_digit());
  return time;
}

std::optional<chrono::minutes> read_offset(Cursor& in) {
  in.skip(" ");
  if (in.at_end()) return std::nullopt;
  if (in.skip("Zz")) return chrono::minutes(0);
  const bool west = in.skip("-");
  if (!west) in.expect("+");
  chrono::minutes offset = chrono::hours(in.number(2, 23));
  if (in.skip(":") || !in.at_end()) offset += chrono::minutes(in.number(2, 59));
  return west ? -offset : offset;
}

}  // namespace

Timestamp parse_timestamp(std::string_view text, std::string_view what) {
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {} {}", what, excerpt(text), cause));
  };
  Cursor in(text);
  const chrono::year year(in.number(4, 9998));
  in.expect("-");
  const chrono::month month(in.number(2, 99));
  in.expect("-");
  const chrono::year_month_day date(year, month, chrono::day(in.number(2, 99)));
  chrono::microseconds time(0);
  std::optional<chrono::minutes> offset(0);
  if (in.skip("Tt ")) {
    time = read_time_of_day(in);
    offset = read_offset(in);
  }
  if (!in.good() || !in.at_end()) throw refuse("is not a date such as 2026-09-10 or 2026-09-10T02:00:00Z");
  if (!date.ok()) throw refuse("is not a day of the calendar");
  if (!offset) throw refuse("has no time zone; end it with Z or an offset such as +02:00");
  const Timestamp moment = chrono::sys_days(date) + time - *offset;
  if (moment < Timestamp() || moment >= chrono::sys_days(chrono::year(9999) / 1 / 1)) {
    throw refuse("is not within the years 1970 to 9998");
  }
  return moment;
}

std::string format_timestamp(Timestamp time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  std::string text = fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", static_cast<int>(date.year()),
                                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                                 clock.hours().count(), clock.minutes().count(), clock.seconds().count());
  if (clock.subseconds().count() != 0) text += fmt::format(".{:06}", clock.subseconds().count());
  return text + "Z";
}

Timestamp now() {
  return chrono::floor<chrono::microseconds>(chrono::system_clock::now());
}

}  // namespace convwatch
