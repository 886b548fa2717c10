#include "agent/report/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <iostream>

#include "agent/report/cells.h"
#include "protocol/ops/facts.h"

namespace convwatch::agent {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

bool is_terminal() {
  const char* term = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && std::getenv("CI") == nullptr && term != nullptr &&
         std::string_view(term) != "dumb";
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(std::span<const Layer> layers, bool quiet)
    : layers_(layers),
      style_(quiet           ? Style::none
             : is_terminal() ? Style::terminal
                             : Style::lines) {
  for (const Layer& layer : layers) flops_total_ += facts_of(layer.problem).flops.value_or(0);
}

Progress::~Progress() {
  if (style_ == Style::terminal) std::cerr << kClearLine;
}

void Progress::start(const Layer& layer) {
  if (style_ != Style::terminal) return;
  // A problem costs a fixed part (planning, sampling) and a part that grows with its work (the reference).
  const double share =
      (static_cast<double>(done_) / static_cast<double>(layers_.size()) + flops_done_ / flops_total_) / 2;
  std::string estimate;
  if (done_ >= 2) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began_;
    const double left = std::ceil(spent.count() * (1 - share) / share);
    estimate = left < 120 ? fmt::format("about {:.0f} s left  ", left)
                          : fmt::format("about {:.0f} min left  ", left / 60);
  }
  constexpr std::size_t kBar = 16;
  const std::string line =
      fmt::format("[{:<{}}] {}/{}  {}{}", std::string(static_cast<std::size_t>(share * kBar), '#'), kBar,
                  done_ + 1, layers_.size(), estimate, problem_label(layer.problem, layer.name));
  std::cerr << kClearLine + one_line(clean_text(line, terminal_width() - 1));
}

void Progress::finish(const Result& result) {
  ++done_;
  flops_done_ += facts_of(result.problem).flops.value_or(0);
  if (style_ != Style::lines) return;
  std::cerr << one_line(
                   fmt::format("[{}/{}] {}: {}{}{}", done_, layers_.size(),
                               problem_label(result.problem, result.layer), outcome_label(summarize(result)),
                               result.solver.id.empty() ? "" : ", solver ", solver_label(result.solver))) +
                   "\n";
}

}  // namespace convwatch::agent
