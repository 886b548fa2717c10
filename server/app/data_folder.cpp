#include "server/app/data_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "protocol/input_error.h"

namespace convwatch::server {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestSocketFolder = 90;  // of sun_path's 108 bytes, less "/.s.PGSQL.5432"
constexpr int kOldestPostgres = 13;
constexpr int kNewestPostgres = 40;

// Someone's own folder that happens to be called postgres must not get another owner and mode.
void refuse_foreign_files(const fs::path& home) {
  if (fs::exists(home / "data" / "PG_VERSION")) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(home)) {
    if (entry.path().filename() == "data.new" || entry.path().filename() == "data") continue;
    if (fs::exists(home / "data" / "PG_VERSION")) return;  // another process has just made it
    throw InputError(
        fmt::format("--data-dir: {} is not convwatch's; name a new or empty folder", entry.path().string()));
  }
}

fs::path create(const fs::path& path) {
  try {
    fs::create_directories(path / "postgres");
    refuse_foreign_files(path / "postgres");
    return fs::canonical(path);
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("--data-dir: cannot use {}: {}", path.string(), error.code().message()));
  }
}

// The user whose folder root was given, so that they can still use it afterwards; or else a system account.
Account account_for(const fs::path& folder) {
  struct stat status {};
  check_call(stat(folder.c_str(), &status), "cannot read " + folder.string());
  if (const passwd* owner = status.st_uid != 0 ? getpwuid(status.st_uid) : nullptr) {
    return {owner->pw_uid, owner->pw_gid};
  }
  for (const char* name : {"postgres", "nobody"}) {
    if (const passwd* entry = getpwnam(name)) return {entry->pw_uid, entry->pw_gid};
  }
  throw std::runtime_error("PostgreSQL does not run as root, and there is no user postgres or nobody");
}

// Whoever owns the folder already keeps it. One that root made, or copied, is handed over.
std::optional<Account> settle_owner(const fs::path& home, const File& opened) {
  struct stat status {};
  check_call(fstat(opened.descriptor(), &status), "cannot read " + home.string());
  check_call(fchmod(opened.descriptor(), 0700), "cannot protect " + home.string());
  if (geteuid() != 0) return std::nullopt;
  if (status.st_uid != 0) return Account{status.st_uid, status.st_gid};
  const Account account = account_for(home.parent_path());
  const auto hand_over = [&account](const fs::path& path) {
    check_call(lchown(path.c_str(), account.user, account.group),
               "cannot give PostgreSQL's user " + path.string());
  };
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(home)) hand_over(entry.path());
  hand_over(home);
  return account;
}

bool open_to_all(fs::path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if ((fs::status(folder).permissions() & fs::perms::others_exec) == fs::perms::none) return false;
  }
  return true;
}

bool is_plain(const std::string& path) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
  };
  return path.size() <= kLongestSocketFolder && std::ranges::all_of(path, plain);
}

std::vector<fs::path> program_folders(int version) {
  if (const char* chosen = std::getenv("CONVWATCH_POSTGRES_BIN")) return {chosen};
  std::error_code ignored;
  const fs::path installation = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  std::vector<fs::path> folders;
  for (int v = kNewestPostgres; v >= kOldestPostgres; --v) {
    if (version != 0 && v != version) continue;
    // The portable package brings its own.
    folders.push_back(installation / fmt::format("libexec/convwatch/postgresql-{}/bin", v));
    folders.emplace_back(fmt::format("/usr/lib/postgresql/{}/bin", v));
    folders.emplace_back(fmt::format("/usr/pgsql-{}/bin", v));
  }
  const char* search_path = std::getenv("PATH");
  std::istringstream entries(search_path != nullptr ? search_path : "");
  for (std::string entry; std::getline(entries, entry, ':');) folders.emplace_back(entry);
  return folders;
}

}  // namespace

DataFolder::DataFolder(const fs::path& path)
    : path_(create(path)),
      lock_(path_ / "lock", O_RDONLY | O_CREAT | O_NOFOLLOW),
      home_(home(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW),
      account_(settle_owner(home(), home_)),
      plain_path_(is_plain(home()) && (!account_ || open_to_all(path_))) {
  match_owner(lock_);
}

void DataFolder::match_owner(const File& file) const {
  if (!account_) return;
  struct stat folder {};
  struct stat status {};
  check_call(stat(path_.c_str(), &folder), "cannot read " + path_.string());
  check_call(fstat(file.descriptor(), &status), "cannot read a file in " + path_.string());
  // A second link would make it some other file as well.
  if (status.st_nlink != 1 || status.st_uid == folder.st_uid) return;
  check_call(fchown(file.descriptor(), folder.st_uid, folder.st_gid),
             "cannot change the owner of a file in " + path_.string());
}

bool DataFolder::holds_database(const fs::path& path) {
  std::error_code error;
  const bool found = fs::exists(path / "postgres" / "data", error);
  if (error) throw InputError(fmt::format("--data-dir: cannot use {}: {}", path.string(), error.message()));
  return found;
}

std::string DataFolder::home_through(int descriptor) const {
  return plain_path_ ? home().string() : fmt::format("/proc/self/fd/{}", descriptor);
}

std::string DataFolder::url_through(int descriptor) const {
  // The empty values keep libpq's environment variables from steering it elsewhere.
  return fmt::format(
      "host={} port=5432 user=convwatch dbname=postgres hostaddr='' options='' sslmode=disable",
      home_through(descriptor));
}

std::string DataFolder::program(const std::string& name) const {
  int version = 0;
  std::ifstream(cluster() / "PG_VERSION") >> version;
  for (const fs::path& folder : program_folders(version)) {
    if (access((folder / name).c_str(), X_OK) == 0) return fs::absolute(folder / name);
  }
  throw std::runtime_error(
      fmt::format("--data-dir needs PostgreSQL's {}: install the package postgresql{}, or set "
                  "CONVWATCH_POSTGRES_BIN to its folder",
                  name, version != 0 ? fmt::format("-{}", version) : ""));
}

}  // namespace convwatch::server
