#include "server/app/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <string_view>
#include <thread>

#include "server/app/file.h"

namespace convwatch::server {
namespace {

// The functions between fork and exec may make system calls only: another thread may have held any lock.

void require(bool success, std::string_view message) {
  if (success) return;
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(127);
}

void arrange_descriptors(const Command& command) {
  std::array<int, 4> sources{command.input, command.output, command.errors, command.passed};
  constexpr int kFirstUnused = Command::kPassedDescriptor + 1;
  for (int& source : sources) {
    if (source >= 0) source = fcntl(source, F_DUPFD, kFirstUnused);
  }
  for (int target = 0; target < kFirstUnused; ++target) {
    require(sources[target] < 0 || dup2(sources[target], target) == target, "cannot pass a descriptor\n");
  }
  // Asio's sockets are not closed on exec, and PostgreSQL would keep the server's port.
  if (syscall(SYS_close_range, kFirstUnused, ~0U, 0) != 0) {
    for (int descriptor = kFirstUnused; descriptor < 65'536; ++descriptor) close(descriptor);
  }
}

[[noreturn]] void become(const Command& command, char* const* arguments, pid_t parent) {
  arrange_descriptors(command);
  require(setsid() >= 0 && chdir("/") == 0, "cannot start a session\n");
  if (const auto& account = command.account) {
    require(syscall(SYS_setgroups, 0, nullptr) == 0 && syscall(SYS_setgid, account->group) == 0 &&
                syscall(SYS_setuid, account->user) == 0,
            "cannot change from root to PostgreSQL's user\n");
  }
  sigset_t none;
  sigemptyset(&none);
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGPIPE, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // Set after the change of user, which clears it.
  require(prctl(PR_SET_PDEATHSIG, SIGINT) == 0 && getppid() == parent, "the server has gone\n");
  std::array<const char*, 3> environment{"PATH=/usr/bin:/bin", "TZ=UTC"};
  execve(arguments[0], arguments, const_cast<char* const*>(environment.data()));
  require(false,
          "cannot run the program: is it readable for PostgreSQL's user? Unpack a tarball where all can "
          "read, as in /opt\n");
  __builtin_unreachable();
}

}  // namespace

void stop_process(pid_t id, const std::function<bool()>& is_gone) {
  using namespace std::chrono_literals;
  for (const int signal : {SIGINT, SIGQUIT, SIGKILL}) {
    if (is_gone()) return;
    kill(id, signal);
    kill(id, SIGCONT);
    const auto deadline = std::chrono::steady_clock::now() + 10s;
    while (!is_gone() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(5ms);
  }
}

ChildProcess::ChildProcess(const Command& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& argument : command.arguments)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0) become(command, arguments.data(), parent);
  check_call(id_, "cannot start " + command.arguments.front());
}

ChildProcess::~ChildProcess() {
  stop_process(id_, [this] { return !running(); });
}

void ChildProcess::reap(int flags) {
  while (!status_) {
    int status = -1;
    const pid_t result = waitpid(id_, &status, flags);
    if (result == 0) return;
    if (result > 0 || errno != EINTR) status_ = status;
  }
}

bool ChildProcess::running() {
  reap(WNOHANG);
  return !status_;
}

bool ChildProcess::succeeded() {
  reap(0);
  return status_ == 0;
}

}  // namespace convwatch::server
