#include "workloads/input/diagnostics.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "protocol/text.h"
#include "workloads/input/file.h"

namespace convwatch::input {
namespace {

constexpr std::size_t kMaxCauses = 100;
constexpr std::size_t kListedLines = 12;
constexpr std::size_t kWarningsInError = 5;

}  // namespace

Diagnostics::Diagnostics(std::string_view path) : name_(display_name(path)) {}

void Diagnostics::warn(std::size_t line, const std::string& cause, std::string_view text) {
  static const std::string kOther = "has a fault of yet another kind";
  const std::string& listed = by_cause_.size() < kMaxCauses || by_cause_.contains(cause) ? cause : kOther;
  Warning& warning = by_cause_[listed];
  if (warning.count == 0) warning.message = text.empty() ? listed : listed + ": " + excerpt(text);
  if (warning.count > 0 && warning.last_line == line) return;
  if (warning.lines.size() < kListedLines) warning.lines.push_back(line);
  warning.last_line = line;
  ++warning.count;
}

InputError Diagnostics::error(std::size_t line, std::string_view cause) const {
  return InputError{fmt::format("{}:{}: {}", name_, line, cause)};
}

InputError Diagnostics::error(std::string_view cause) const {
  std::vector<std::string> lines = warnings();
  lines.resize(std::min(lines.size(), kWarningsInError));
  lines.insert(lines.begin(), fmt::format("{}: {}", name_, cause));
  return InputError{fmt::format("{}", fmt::join(lines, "\n  "))};
}

std::vector<std::string> Diagnostics::warnings() const {
  std::vector<const Warning*> ordered;
  ordered.reserve(by_cause_.size());
  for (const auto& [cause, warning] : by_cause_) ordered.push_back(&warning);
  std::ranges::stable_sort(ordered, {}, [](const Warning* warning) { return warning->lines.front(); });

  std::vector<std::string> texts;
  for (const Warning* warning : ordered) {
    const std::vector<std::size_t>& lines = warning->lines;
    std::string text = fmt::format("{}:{}: {}", name_, lines.front(), warning->message);
    if (lines.size() > 1) {
      const std::size_t unlisted = warning->count - lines.size();
      text += fmt::format(" (also line{} {}{})", lines.size() > 2 ? "s" : "",
                          fmt::join(lines.begin() + 1, lines.end(), ", "),
                          unlisted > 0 ? fmt::format(" and {} more", unlisted) : "");
    }
    texts.push_back(std::move(text));
  }
  return texts;
}

}  // namespace convwatch::input
