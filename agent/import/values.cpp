#include "agent/import/values.h"

#include <algorithm>
#include <cctype>

#include "workloads/input/lines.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

int severity(Status status) {
  return status == Status::ok ? 0 : status == Status::unsupported ? 1 : status == Status::wrong ? 3 : 2;
}

}  // namespace

bool is_usable_time(double ms) {
  return ms >= 1e-12 && ms <= 1e12;
}

std::string as_name(std::string_view text) {
  return one_line(clean_text(text, run_limits::kNameBytes));
}

std::string as_text(std::string_view text) {
  return one_line(clean_text(input::visible_text(text), run_limits::kTextBytes));
}

void record(StringMap& environment, std::string_view name, std::string_view value) {
  constexpr std::size_t kMaxEntries = run_limits::kMapEntries / 2;  // the caller adds its own
  if (name.empty() || value.empty() || environment.size() >= kMaxEntries) return;
  environment.try_emplace(as_name(name), as_text(value));
}

std::string as_target_word(std::string_view text) {
  std::string word;
  for (const char c : input::lower_case(text.substr(0, 100))) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      word += c;
    } else if (!word.ends_with('-')) {
      word += '-';
    }
  }
  return std::string(input::trim(word, "-"));
}

std::string wide_spread(const std::vector<double>& time_ms) {
  constexpr double kWidest = 2;
  if (time_ms.empty()) return "";
  const auto [least, most] = std::ranges::minmax(time_ms);
  return most > kWidest * least ? format_ms(least) + " to " + format_ms(most) : "";
}

bool add_repeat(Measurement& measurement, const Measurement& repeat) {
  if (severity(repeat.status) > severity(measurement.status)) {
    measurement.status = repeat.status;
    measurement.detail = repeat.detail;
  }
  if (repeat.error && (!measurement.error || repeat.error->value > measurement.error->value)) {
    measurement.error = repeat.error;
  }
  if (measurement.time_ms.size() + repeat.time_ms.size() > run_limits::kSamples) return false;
  measurement.time_ms.insert(measurement.time_ms.end(), repeat.time_ms.begin(), repeat.time_ms.end());
  return true;
}

}  // namespace convwatch::agent
