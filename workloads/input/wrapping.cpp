#include "workloads/input/wrapping.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "protocol/ops/driver_command.h"
#include "workloads/input/scan.h"

namespace convwatch::input {
namespace {

// "-n" or "--in_d".
bool is_flag(std::string_view word) {
  if (word.size() == 2) return word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0;
  return word.size() > 3 && word.starts_with("--") && word[2] != '-' &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", 2) == std::string_view::npos;
}

bool is_value(std::string_view word) {
  constexpr std::array<std::string_view, 13> kWords{"conv", "trans", "default", "same",  "valid",
                                                    "NCHW", "NHWC",  "NCDHW",   "NDHWC", "lstm",
                                                    "gru",  "tanh",  "relu"};
  const bool is_figures = fits(word, "9") && word.find_first_not_of("0123456789,.") == std::string_view::npos;
  return to_integer(word) || is_figures || std::ranges::count(kWords, word) > 0;
}

bool continues_command(std::string_view line, std::string_view next) {
  if (line.ends_with("MIOpenDriver"))
    return (next.starts_with("conv") || next.starts_with("rnn")) && contains(next, " -");
  const std::string_view first = next.substr(0, next.find(' '));
  if (!is_flag(first) && !(is_value(first) && is_flag(line.substr(line.rfind(' ') + 1)))) return false;
  return contains_any(line, {"conv", "rnn"}) && !contains(line, " #") &&
         (contains(line, " -") || !driver_operation(line).empty());
}

// "... Verifies OK on GPU reference (0.071 < 0.082)"
bool continues_verdict(std::string_view line, std::string_view next) {
  const std::optional<std::string_view> rest = after(line, " Verifies");
  if (!rest || contains(*rest, ")")) return false;
  if (contains(*rest, "(")) return next.ends_with(')') && (fits(next, "9") || next.starts_with("< "));
  for (const std::string_view word : {"OK ", "on ", "CPU ", "and ", "GPU ", "reference"}) consume(next, word);
  next = trim(next);
  return next.empty() || fits(next, "(9") || next.starts_with("(nan") || next.starts_with("(-nan");
}

bool continues_figure(std::string_view line, std::string_view next) {
  if (next == "(average)" || next == "ms" || next == "ms (average)") return contains(line, " Elapsed:");
  if (!fits(next, "9") || !(line.ends_with(':') || line.ends_with(" >"))) return false;
  const std::string_view last = line.substr(line.rfind(' ') + 1);
  return last == "Solution:" || last == "Elapsed:" || contains(line, "Timestamp:") ||
         (contains_any(line, {"Convolution ", " RNN ", " state "}) &&
          contains_any(line, {" FAILED:", " Failed:"}));
}

// "Timestamp: ...; Host Name: ...; ROCm: ...; GPU Model: ...; AMDGPU Driver: ..."
bool continues_machine(std::string_view line, std::string_view next) {
  return contains(line, "Timestamp: ") && contains(line, ";") && !contains(line, "AMDGPU Driver:") &&
         !contains_any(next, {"Timestamp:", "MIOpenDriver"}) &&
         contains_any(next, {"Name:", "System:", "ROCm:", "Driver:", "Vendor:", "Model:", "Size:"});
}

}  // namespace

bool is_rest_of(std::string_view line, std::string_view next) {
  return !next.empty() && (continues_command(line, next) || continues_verdict(line, next) ||
                           continues_figure(line, next) || continues_machine(line, next));
}

}  // namespace convwatch::input
