#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "server/app/child_process.h"
#include "server/app/file.h"

namespace convwatch::server {

// The folder given by --data-dir:
//   lock           held by the one process that runs PostgreSQL here
//   postgres.log
//   postgres/      for PostgreSQL's user alone: its socket, and the cluster in data/
class DataFolder {
 public:
  // Creates what is missing.
  explicit DataFolder(const std::filesystem::path& path);

  static bool holds_database(const std::filesystem::path& path);

  // Takes the lock for as long as this object lives; false if another process has it.
  bool try_lock() { return lock_.try_lock(); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path log() const { return path_ / "postgres.log"; }
  std::filesystem::path home() const { return path_ / "postgres"; }
  std::filesystem::path cluster() const { return home() / "data"; }

  // Who PostgreSQL runs as, if this process is root's: it refuses to run as root.
  const std::optional<Account>& account() const { return account_; }

  // Gives a file that root made in the folder to the folder's owner.
  void match_owner(const File& file) const;

  // home() for a process that has it open as `descriptor`. Where the real path will not do (too long for a
  // socket, with characters that PostgreSQL reads as syntax, or below a folder closed to its user), this is
  // the way in through /proc.
  std::string home_through(int descriptor) const;

  // The database's address for such a process, and for this one.
  std::string url_through(int descriptor) const;
  std::string url() const { return url_through(descriptor()); }
  int descriptor() const { return home_.descriptor(); }

  // One of PostgreSQL's programs, in the version that made the cluster, or else the newest. Throws if none is
  // installed.
  std::string program(const std::string& name) const;

 private:
  std::filesystem::path path_;
  File lock_;
  File home_;
  std::optional<Account> account_;
  bool plain_path_;
};

}  // namespace convwatch::server
