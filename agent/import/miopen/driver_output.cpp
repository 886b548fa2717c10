#include "agent/import/miopen/driver_output.h"

#include <algorithm>
#include <cmath>

#include "agent/import/values.h"
#include "protocol/miopen_names/solver_names.h"
#include "workloads/input/scan.h"

namespace convwatch::agent::driver_output {
namespace {

using input::after;
using input::consume;
using input::contains;
using input::contains_any;
using input::take_until;
using input::trim;

struct Wording {
  Direction direction;
  std::string_view algorithm;
  std::string_view time;
  std::string_view verdict;
};

constexpr std::array kWordings{
    Wording{Direction::fwd, "MIOpen Forward Conv. Algorithm:", "GPU Kernel Time Forward Conv. Elapsed:",
            "Forward Convolution "},
    Wording{Direction::dgrad, "MIOpen Backward Data Conv. Algorithm:",
            "GPU Kernel Time Backward Data Conv. Elapsed:", "Backward Convolution Data "},
    Wording{Direction::wgrad, "MIOpen Backward Weights Conv. Algorithm:",
            "GPU Kernel Time Backward Weights Conv. Elapsed:", "Backward Convolution Weights "},
};

struct RecurrentWording {
  Direction direction;
  std::string_view heading;
  std::string_view time;
  std::string_view verdict;
};

constexpr std::array kRecurrentWordings{
    RecurrentWording{Direction::fwd,
                     "Forward RNN time results:", "GPU Kernel Time Forward RNN Elapsed:", "Forward RNN "},
    RecurrentWording{Direction::dgrad, "Backward Data RNN time results:",
                     "GPU Kernel Time Backward Data RNN Elapsed:", "Backward RNN Data "},
    RecurrentWording{Direction::wgrad, "Backward Weights RNN time results:",
                     "GPU Kernel Time Backward Weights RNN Elapsed:", "Backward RNN Weights "},
};

struct StateWording {
  Direction direction;
  std::string_view verdict;  // the word "state" may follow
  std::string_view state;
};

// The misspelling is the driver's.
constexpr std::array kStateWordings{
    StateWording{Direction::fwd, "final hidden ", "the final hidden state"},
    StateWording{Direction::fwd, "final cell ", "the final cell state"},
    StateWording{Direction::dgrad, "initial hidden ", "the initial hidden state's gradient"},
    StateWording{Direction::dgrad, "inital hidden ", "the initial hidden state's gradient"},
    StateWording{Direction::dgrad, "initial cell ", "the initial cell state's gradient"},
    StateWording{Direction::dgrad, "inital cell ", "the initial cell state's gradient"},
};

double parse_time(std::string_view text) {
  text = trim(text);
  const std::optional<double> ms = input::to_real(take_until(text, ' '));
  if (!ms || !text.starts_with("ms")) throw InputError("the time is not a number of ms");
  return *ms;
}

// "Verifies OK on GPU reference (1e-4 < 0.082)", "Verifies on CPU and GPU", "FAILED: 0.71 > 0.656".
std::optional<Verdict> parse_verdict(std::string_view text) {
  const bool passed = text.starts_with("Verifies");
  if (passed) {
    // Only the oldest drivers print no error.
    if (!contains(text, "(") && text.starts_with("Verifies on")) return make_verdict(true, std::nullopt);
    if (!contains(text, "(") || !contains(text, ")")) throw InputError("the verdict is cut short");
    text = *after(text, "(");
  } else if (!consume(text, "FAILED:") && !consume(text, "Failed:")) {
    return std::nullopt;
  }
  text = trim(text);
  const std::optional<double> error = input::to_real(text.substr(0, text.find_first_of(" )")));
  // A failure stands even if its number is damaged.
  if (!error && passed) throw InputError("the verdict's error is not a number");
  return make_verdict(passed, error);
}

std::optional<Report> parse_report(std::string_view line) {
  for (const Wording& wording : kWordings) {
    Report report{wording.direction};
    if (const auto algorithm = after(line, wording.algorithm)) {
      report.solver = parse_solution(after(*algorithm, "Solution:").value_or(""));
    } else if (const auto time = after(line, wording.time)) {
      report.ms = parse_time(*time);
    } else if (const auto verdict = after(line, wording.verdict)) {
      report.verdict = parse_verdict(*verdict);
    }
    if (report.solver || report.ms || report.verdict) return report;
  }
  return std::nullopt;
}

std::optional<Meaning> parse_recurrent(std::string_view line) {
  if (const auto time = after(line, "GPU Kernel Time Elapsed:")) return HeadedTime{parse_time(*time)};
  for (const RecurrentWording& wording : kRecurrentWordings) {
    if (contains(line, wording.heading)) return Heading{wording.direction};
    if (const auto time = after(line, wording.time))
      return Report{.direction = wording.direction, .ms = parse_time(*time)};
    if (const auto verdict = parse_verdict(after(line, wording.verdict).value_or("")))
      return Report{.direction = wording.direction, .verdict = verdict};
  }
  for (const StateWording& wording : kStateWordings) {
    std::string_view text = after(line, wording.verdict).value_or("");
    consume(text, "state ");
    if (std::optional<Verdict> verdict = parse_verdict(text)) {
      verdict->state = wording.state;
      return Report{.direction = wording.direction, .verdict = verdict};
    }
  }
  if (contains_any(line,
                   {"launch#", "ength of data sequence ", "The data sequence will be", "sampl_lens size",
                    "verify rnn ", "verify lstm ", "verify gru ", "Inference type is only valid"}))
    return Chatter{};
  return std::nullopt;
}

Failure failure_of_signal(std::int64_t signal) {
  if (signal == 9) return {Status::crashed, Failure::Effect::stop};
  if (signal == 11 || (signal >= 4 && signal <= 8)) return {Status::crashed, Failure::Effect::crash};
  return {Status::error, Failure::Effect::stop};
}

// 0 if there is none.
std::int64_t number_after(std::string_view text, std::string_view words) {
  const std::string_view rest = trim(after(text, words).value_or(""), " :=");
  return input::to_integer(rest.substr(0, rest.find_first_not_of("-0123456789"))).value_or(0);
}

// 128 and a signal's number from a shell, its negative from Python, and 124 from timeout.
std::optional<Failure> parse_exit_code(std::string_view lower) {
  for (const std::string_view words : {"by signal", "with signal", "received signal", "caught signal"}) {
    if (const std::int64_t signal = number_after(lower, words)) return failure_of_signal(signal);
  }
  for (const std::string_view words :
       {"exit code", "exit status", "exited with code", "exited with status", "exited with",
        "non-zero status", "return code", "returncode", "] error", "  exit"}) {
    const std::int64_t code = number_after(lower, words);
    if (code == 124) return Failure{Status::timeout, Failure::Effect::stop};
    if (code != 0) return failure_of_signal(code < 0 && code > -128 ? -code : code > 128 ? code - 128 : 0);
  }
  return std::nullopt;
}

// Markdown's and HTML's.
std::string without_emphasis(std::string_view line) {
  constexpr std::array<std::string_view, 9> kMarks{"*",        "`",         "__",     "<b>",    "</b>",
                                                   "<strong>", "</strong>", "<code>", "</code>"};
  if (line.find_first_of("*`_<") == std::string_view::npos) return std::string(line);
  std::string plain;
  while (!line.empty()) {
    if (std::ranges::any_of(kMarks, [&](std::string_view mark) { return consume(line, mark); })) continue;
    plain += line.front();
    line.remove_prefix(1);
  }
  return plain;
}

Machine parse_machine(std::string_view line) {
  Machine machine;
  while (!line.empty()) {
    std::string_view value = take_until(line, ';');
    const std::string_view name = take_until(value, ':');
    machine.fields.emplace_back(trim(name), trim(value));
  }
  return machine;
}

}  // namespace

std::optional<Failure> parse_failure(std::string_view line) {
  using enum Failure::Effect;
  const std::string lower = input::lower_case(line);
  if (contains_any(line, {"No suitable algorithm", "No solution found", "is not applicable"})) {
    return Failure{Status::unsupported};
  }
  if (contains_any(lower, {"out of memory", "outofmemory", "bad_alloc", "memory not available", "oom-kill",
                           "oom_kill", "oom killed", "oomkilled"})) {
    return Failure{Status::out_of_memory, stop};
  }
  const bool aborted =
      (contains(line, "Aborted") && !contains(line, "Aborted by")) || contains(line, " abort  ");
  if (aborted || contains_any(lower, {"memory access fault",
                                      "segmentation fault",
                                      "segfault",
                                      "core dumped",
                                      "dumped core",
                                      "error: addresssanitizer",
                                      "sanitizer:deadlysignal",
                                      "terminate called",
                                      "bus error",
                                      "illegal instruction",
                                      "floating point exception",
                                      "illegal memory access",
                                      "gpu hang",
                                      "hw exception",
                                      "hsa_status_error",
                                      "double free",
                                      "stack smashing",
                                      "exited on signal",
                                      "sigsegv",
                                      "sigabrt",
                                      "sigbus",
                                      "sigfpe",
                                      "sigill",
                                      ": assertion `"})) {
    return Failure{Status::crashed, crash};
  }
  if (contains_any(line, {"Killed", " killed  ", "Signals.SIGKILL"})) return Failure{Status::crashed, stop};
  if (contains_any(
          line, {"DUE TO TIME LIMIT", "timed out", "maximum execution time", "execution took longer than"}))
    return Failure{Status::timeout, stop};
  if (contains_any(line, {"() FAILED", "() failed", "Terminated", "Verification FAILED",
                          "Incorrect input batch size"}))
    return Failure{Status::error, stop};
  if (contains_any(line, {"MIOpen Error", ": Error ["})) return Failure{};
  if (std::optional<Failure> failure = parse_exit_code(lower)) return failure;
  if (contains_any(line, {"##[error]", " CANCELLED AT ", "Job failed", "Finished: ABORTED"}))
    return Failure{Status::error, stop};
  if (contains_any(line, {"hipError", "HIP error"})) return Failure{};
  return std::nullopt;
}

bool is_sentence(std::string_view line) {
  constexpr std::array<std::string_view, 12> kWords{"i",  "we",  "you",    "it",      "this",    "next",
                                                    "no", "but", "unlike", "without", "anymore", "fine"};
  const std::string lower = input::lower_case(line);
  for (std::string_view rest = lower; !rest.empty();) {
    if (std::ranges::count(kWords, trim(take_until(rest, ' '), ".,:;!?")) > 0) return true;
  }
  return false;
}

std::optional<Failure> parse_failure_of_command(std::string_view line) {
  // What a script will do after the command, or says about it, is no report.
  for (const std::string_view mark : {" #", "||", "&&", ";", " | "})
    line = line.substr(0, line.find(mark, line.find(" -")));
  return parse_failure(line);
}

std::optional<std::string_view> prefix_of(std::string_view line) {
  for (const std::string_view words :
       {"PRNG seed:", "GPU Kernel Time ", "MIOpen Forward Conv", "MIOpen Backward ", "Forward Convolution ",
        "Backward Convolution ", "Forward RNN Verifies", "Backward RNN ", R"({"performance")"}) {
    if (const std::size_t at = line.find(words); at != std::string_view::npos) return line.substr(0, at);
  }
  return std::nullopt;
}

Solver parse_solution(std::string_view text) {
  text = trim(text);
  const std::optional<std::int64_t> id = input::to_integer(take_until(text, '/'));
  if (!id || *id <= 0) return {};
  Solver solver = miopen::solver_with_id(static_cast<std::uint64_t>(*id));
  const std::string_view name = take_until(text, ' ');
  if (!name.empty() && name != "UNKNOWN") solver.name = as_name(name);
  return solver;
}

Verdict make_verdict(bool passed, std::optional<double> error) {
  if (!error) return {passed};
  if (!std::isfinite(*error)) return {passed, INFINITY};
  if (*error >= 1.79e308) return {.ran = false};
  return {passed, std::abs(*error)};
}

Meaning interpret(std::string_view line) {
  for (const std::string_view start : {R"({"performance")", R"({"verification")"}) {
    if (contains(line, start)) return interpret_json(line.substr(line.find(start)));
  }
  const std::string plain = without_emphasis(line);
  if (std::optional<Report> report = parse_report(plain)) return *report;
  if (std::optional<Meaning> meaning = parse_recurrent(plain)) return *meaning;
  if (contains(line, "PRNG seed:")) return Start{};
  if (contains(plain, "Timestamp:") && contains(plain, "; "))
    return parse_machine(std::string_view(plain).substr(plain.find("Timestamp:")));
  if (contains_any(line, {": Info", ": Trace", ": Warning ["})) return Chatter{};
  if (const std::optional<Failure> failure = parse_failure(line)) return *failure;
  if (contains_any(line, {"stats: ", "Wall-clock Time", "solutions available:", "- id: ", "MIOpen(HIP)",
                          "MIOpen(OpenCL)", "Trying it anyway", "Bias Verifies", "Conv. Bias Elapsed",
                          "Bias Conv. Elapsed"})) {
    return Chatter{};
  }
  return line.starts_with('{') ? interpret_json(line) : Unknown{};
}

}  // namespace convwatch::agent::driver_output
