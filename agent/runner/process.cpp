#include "agent/runner/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>
#include <vector>

#include "agent/wire/job.h"

namespace convwatch::agent {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kKeptOutputBytes = 2000;
constexpr int kPollMs = 50;

// Lets profilers and libraries write their files.
constexpr auto kExitPatience = 5s;
// A process that is stuck in a GPU driver may never die.
constexpr auto kKillPatience = 30s;

[[noreturn]] void cannot(const std::string& what, int error) {
  throw CannotRun(fmt::format("cannot {}: {}", what, std::strerror(error)));
}

// Both ends lie above the descriptors that the worker gets them as.
std::pair<Descriptor, Descriptor> lifted(int result, const std::array<int, 2>& ends) {
  if (result != 0) cannot("connect to a worker", errno);
  const auto lift = [](const Descriptor& low) {
    const int fd = fcntl(low.get(), F_DUPFD_CLOEXEC, kWorkerSocket + 1);
    if (fd < 0) cannot("connect to a worker", errno);
    return Descriptor(fd);
  };
  const Descriptor first(ends[0]);
  const Descriptor second(ends[1]);
  return {lift(first), lift(second)};
}

// The library under test has no use for our token.
std::vector<std::string> worker_variables(const std::string& scratch, StringMap own) {
  own["TMPDIR"] = scratch;
  std::vector<std::string> variables;
  for (const auto& [name, value] : own) variables.push_back(fmt::format("{}={}", name, value));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string name(variable.substr(0, variable.find('=')));
    if (!own.contains(name) && name != "CONVWATCH_TOKEN") variables.emplace_back(variable);
  }
  return variables;
}

pid_t spawn(std::string program, std::vector<std::string> variables, int socket, int output) {
  std::vector<char*> environment;
  environment.reserve(variables.size() + 1);
  for (std::string& variable : variables) environment.push_back(variable.data());
  environment.push_back(nullptr);
  const std::array<char*, 2> arguments{program.data(), nullptr};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, kWorkerSocket);
  // In its own group, the worker does not get the terminal's Ctrl-C, which would look like a crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t pid = -1;
  const int error =
      posix_spawn(&pid, program.c_str(), &actions, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot("start " + program, error);
  return pid;
}

std::string describe_exit(const siginfo_t& info) {
  if (info.si_code == CLD_EXITED) return fmt::format("exited with code {}", info.si_status);
  return fmt::format("died of signal {} ({})", info.si_status, strsignal(info.si_status));
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

ScratchFolder::ScratchFolder() {
  const char* given = std::getenv("TMPDIR");
  const std::string parent = given != nullptr && *given != '\0' ? given : "/tmp";
  path_ = parent + "/convwatch-worker-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) cannot("create a folder in " + parent, errno);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

WorkerProcess::WorkerProcess(const std::filesystem::path& program, const StringMap& variables,
                             const std::atomic<bool>& interrupted)
    : interrupted_(interrupted) {
  std::array<int, 2> ends{};
  auto [our_socket, their_socket] =
      lifted(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), ends);
  auto [our_pipe, their_pipe] = lifted(pipe2(ends.data(), O_CLOEXEC), ends);
  fcntl(our_pipe.get(), F_SETFL, O_NONBLOCK);
  socket_ = std::move(our_socket);
  output_pipe_ = std::move(our_pipe);
  pid_ = spawn(program, worker_variables(scratch_.path(), variables), their_socket.get(), their_pipe.get());
}

WorkerProcess::~WorkerProcess() {
  socket_ = Descriptor();
  if (pid_ > 0 && !interrupted_) wait_for_exit(kExitPatience);
  kill();
}

void WorkerProcess::send(const Frame& frame) {
  send_frame(socket_.get(), frame);
}

Frame WorkerProcess::receive(std::chrono::duration<double> timeout) {
  const auto start = Clock::now();
  while (true) {
    if (auto frame = reader_.next()) return *std::move(frame);
    std::array<pollfd, 2> watched{{{socket_.get(), POLLIN, 0}, {output_pipe_.get(), POLLIN, 0}}};
    const bool was_running = running();
    poll(watched.data(), watched.size(), was_running ? kPollMs : 0);
    if (interrupted_) {
      kill();
      throw Interrupted{};
    }
    if (watched[1].revents != 0) read_output();
    // A child of the worker may hold the socket open after the worker has died.
    if (watched[0].revents != 0 ? !reader_.receive(socket_.get()) : !was_running) throw_crashed();
    if (watched[0].revents == 0 && Clock::now() - start > timeout) {
      kill();
      throw Failure(Status::timeout, fmt::format("the worker gave no answer for {:g} s", timeout.count()));
    }
  }
}

void WorkerProcess::throw_crashed() {
  const std::string fate = wait_for_exit(kExitPatience) ? *fate_ : "closed its connection";
  kill();
  // A service manager signals the worker along with the agent.
  if (interrupted_) throw Interrupted{};
  throw Failure(Status::crashed, "the worker " + fate);
}

void WorkerProcess::read_output() {
  static const bool echo = std::getenv("CONVWATCH_WORKER_LOG") != nullptr;
  std::array<char, 1 << 16> buffer;  // all that a pipe holds
  const ssize_t count = read(output_pipe_.get(), buffer.data(), buffer.size());
  if (count == 0) output_pipe_ = Descriptor();
  if (count <= 0) return;
  if (echo) std::fwrite(buffer.data(), 1, static_cast<std::size_t>(count), stderr);
  output_.append(buffer.data(), static_cast<std::size_t>(count));
  if (output_.size() > kKeptOutputBytes) output_.replace(0, output_.size() - kKeptOutputBytes, "...");
}

std::string WorkerProcess::take_output() {
  read_output();
  output_.erase(output_.find_last_not_of(" \r\n") + 1);
  return std::exchange(output_, {});
}

// The worker is left unreaped until kill(), so that its process group's number cannot pass to another.
bool WorkerProcess::running() {
  if (fate_ || pid_ < 0) return false;
  siginfo_t info{};
  if (waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    fate_ = "ended";
  } else if (info.si_pid != 0) {
    fate_ = describe_exit(info);
  }
  return !fate_;
}

bool WorkerProcess::wait_for_exit(std::chrono::duration<double> patience) {
  for (const auto start = Clock::now(); running(); std::this_thread::sleep_for(1ms)) {
    if (Clock::now() - start > patience) return false;
    read_output();
  }
  return true;
}

void WorkerProcess::kill() {
  if (pid_ < 0) return;
  ::kill(-pid_, SIGKILL);
  if (wait_for_exit(kKillPatience)) waitpid(pid_, nullptr, 0);
  pid_ = -1;
}

}  // namespace convwatch::agent
