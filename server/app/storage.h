#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/app/private_postgres.h"

namespace convwatch::server {

struct StorageOptions {
  std::string data_dir;  // one of these two
  std::string database;
  std::vector<std::string> postgres_settings;
};

// The database that a command works on, for as long as this object lives. Use it from the main thread only.
class Storage {
 public:
  enum class Use {
    serve,   // a data folder must not be in use
    create,  // joins the server that runs in a data folder, if one does
    visit,   // the same, but the folder must hold a database already
  };

  Storage(const StorageOptions& options, Use use);

  const std::string& url() const { return url_; }

  // Null with --database.
  const DataFolder* folder() const { return folder_ ? &*folder_ : nullptr; }

  // Starts a private PostgreSQL again if it has ended.
  void keep_running();

  // Stops a private PostgreSQL.
  void stop() { postgres_.reset(); }

 private:
  bool lock_or_join(Use use);

  std::string url_;
  std::optional<DataFolder> folder_;
  std::optional<PrivatePostgres> postgres_;
};

}  // namespace convwatch::server
