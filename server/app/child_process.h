#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace convwatch::server {

struct Account {
  uid_t user;
  gid_t group;
};

struct Command {
  static constexpr int kPassedDescriptor = 3;

  std::vector<std::string> arguments;  // the first is the program's absolute path
  std::optional<Account> account;      // to change to, if this process is root's
  int passed = -1;                     // the one extra descriptor that it gets, as kPassedDescriptor
  int input = -1;                      // -1 for those of this process
  int output = -1;
  int errors = -1;
};

// Asks PostgreSQL for a fast shutdown until `is_gone`. One that is recovering from a crash can miss that for
// good, so it then gets an immediate shutdown, which loses nothing that was committed, and at last is killed.
void stop_process(pid_t id, const std::function<bool()>& is_gone);

// A program in a session of its own, so that Ctrl-C reaches only the server, and with none of the server's
// environment. It is stopped when this object is destroyed, and gets SIGINT if the thread that started it
// dies.
class ChildProcess {
 public:
  explicit ChildProcess(const Command& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();  // waits for it

  bool running();

  // Waits for its end.
  bool succeeded();

 private:
  void reap(int flags);

  pid_t id_;
  std::optional<int> status_;
};

}  // namespace convwatch::server
