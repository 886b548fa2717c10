#include "agent/cli/console.h"

#include <csignal>
#include <ctime>
#include <iostream>
#include <mutex>
#include <set>

#include "protocol/text.h"

namespace convwatch::agent {
namespace {

std::atomic<bool> was_interrupted{false};
std::atomic<std::time_t> first_interrupt{0};

extern "C" void on_interrupt(int signal) {
  // timeout(1) and job schedulers send one signal twice, to the process and to its group.
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::time_t ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  if (!was_interrupted.exchange(true)) {
    first_interrupt = ms;
  } else if (ms - first_interrupt > 500) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void print(std::string_view text) {
  std::cout << text << std::flush;
}

void say(const std::string& message) {
  std::string text = "convwatch-agent: ";
  for (std::size_t start = 0; start <= message.size();) {
    const std::size_t end = std::min(message.find('\n', start), message.size());
    text += (start == 0 ? "" : "  ") + one_line(std::string_view(message).substr(start, end - start)) + "\n";
    start = end + 1;
  }
  std::cerr << text;
}

void say_once(const std::vector<std::string>& messages) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::scoped_lock lock(mutex);
  for (const std::string& message : messages) {
    if (said.insert(message).second) say(message);
  }
}

void catch_interrupts() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_interrupt);
  if (std::signal(SIGHUP, on_interrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
}

const std::atomic<bool>& interrupted() {
  return was_interrupted;
}

}  // namespace convwatch::agent
