#include "server/app/private_postgres.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "server/store/db/connection.h"
#include "server/support/log.h"

namespace convwatch::server {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::uintmax_t kLogRotationBytes = 10 << 20;

template <class Condition>
bool wait_until(Condition condition, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(10ms);
  }
  return true;
}

// False also for a zombie, which PostgreSQL itself would take for a rival, and which lasts for ever in a
// container without an init process.
bool is_postgres(pid_t id) {
  std::string number;
  std::string name;
  char state = 0;
  std::ifstream(fmt::format("/proc/{}/stat", id)) >> number >> name >> state;
  return (name == "(postgres)" || name == "(postmaster)") && state != 'Z';
}

// Empty where this process may not look.
std::optional<bool> works_in(pid_t id, const fs::path& folder) {
  std::error_code error;
  const bool same = fs::equivalent(fmt::format("/proc/{}/cwd", id), folder, error);
  return error ? std::nullopt : std::optional(same);
}

// A server holds these back until it is ready for them.
bool is_asked_to_stop() {
  sigset_t pending;
  return sigpending(&pending) == 0 &&
         (sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1);
}

File open_log(const fs::path& path) {
  std::error_code absent;
  if (fs::file_size(path, absent) > kLogRotationBytes && !absent) fs::rename(path, path.string() + ".old");
  return {path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW};
}

std::string last_lines(const fs::path& path) {
  constexpr std::streamoff kBytes = 600;
  std::ifstream file(path, std::ios::ate);
  const std::streamoff size = file.tellg();
  file.seekg(std::max<std::streamoff>(size - kBytes, 0));
  if (size > kBytes) file.ignore(kBytes, '\n');
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

PrivatePostgres::PrivatePostgres(const DataFolder& folder, std::vector<std::string> settings)
    : folder_(folder), settings_(std::move(settings)) {
  start();
}

void PrivatePostgres::keep_running() {
  if (process_ && process_->running()) return;
  log(LogLevel::warning, "PostgreSQL has ended; starting it again");
  start();
}

void PrivatePostgres::start() {
  const File home = take_over();
  const File log_file = open_log(folder_.log());
  folder_.match_owner(log_file);
  const File nothing("/dev/null", O_RDONLY);
  Command command{.account = folder_.account(),
                  .passed = home.descriptor(),
                  .input = nothing.descriptor(),
                  .output = log_file.descriptor(),
                  .errors = log_file.descriptor()};
  if (!fs::exists(folder_.cluster())) create_cluster(command);

  const std::string home_path = folder_.home_through(Command::kPassedDescriptor);
  command.arguments = {folder_.program("postgres"), "-D",
                       home_path + "/data",         "--shared_buffers=256MB",
                       "--max_wal_size=2GB",        "--random_page_cost=1.1",
                       "--log_checkpoints=off"};
  for (const std::string& setting : settings_)
    command.arguments.insert(command.arguments.end(), {"-c", setting});
  // Whoever can connect is trusted, so the only way in is a socket in the private folder.
  command.arguments.insert(command.arguments.end(),
                           {"--listen_addresses=", "--port=5432", "--unix_socket_directories=" + home_path});
  process_.emplace(command);
  wait_until_ready();
}

// Returns the locked home folder. Every PostgreSQL process inherits that lock, so it is free only when the
// last of them has gone, whatever the pid file says.
File PrivatePostgres::take_over() const {
  File home(folder_.home(), O_RDONLY | O_DIRECTORY);
  const fs::path pid_file = folder_.cluster() / "postmaster.pid";
  pid_t id = 0;
  std::ifstream(pid_file) >> id;
  if (id > 0 && is_postgres(id)) {
    const std::optional<bool> here = works_in(id, folder_.cluster());
    if (!here && home.try_lock()) return home;  // not one of ours, and maybe not here: PostgreSQL will judge
    if (here.value_or(true)) {
      log(LogLevel::info, "stopping a PostgreSQL that was left running", {{"pid", id}});
      stop_process(id, [id] { return !is_postgres(id); });
      if (is_postgres(id)) fail("an earlier PostgreSQL does not stop");
    }
  }
  if (!wait_until([&home] { return home.try_lock(); }, 120s))
    fail("an earlier PostgreSQL still has processes");
  fs::remove(pid_file);
  fs::remove(folder_.home() / ".s.PGSQL.5432.lock");
  return home;
}

// The cluster gets its name only when it is whole, so an interrupted first start leaves nothing half made.
void PrivatePostgres::create_cluster(Command command) const {
  log(LogLevel::info, "creating a database", {{"folder", folder_.path().string()}});
  const fs::path unfinished = folder_.home() / "data.new";
  fs::remove_all(unfinished);
  command.arguments = {
      folder_.program("initdb"), "--pgdata=" + folder_.home_through(Command::kPassedDescriptor) + "/data.new",
      "--username=convwatch",    "--auth=trust",
      "--encoding=UTF8",         "--locale=C",
      "--data-checksums"};
  if (!ChildProcess(command).succeeded()) fail("initdb failed");
  fs::rename(unfinished, folder_.cluster());
  check_call(fsync(folder_.descriptor()), "cannot write " + folder_.home().string());
}

void PrivatePostgres::wait_until_ready() {
  const std::string url = folder_.url();
  const bool settled = wait_until(
      [&] { return !process_->running() || is_asked_to_stop() || db::accepts_sessions(url); }, 30min);
  if (!settled || !process_->running()) fail("PostgreSQL did not start");
}

void PrivatePostgres::fail(const std::string& what) const {
  throw std::runtime_error(
      fmt::format("{}; {} ends:\n{}", what, folder_.log().string(), last_lines(folder_.log())));
}

}  // namespace convwatch::server
