#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/app/data_folder.h"

namespace convwatch::server {

// The PostgreSQL of a data folder, whose lock the caller holds. Use it from the main thread only.
class PrivatePostgres {
 public:
  // Returns once it accepts sessions. Creates the cluster if there is none, and first ends any PostgreSQL
  // that a killed server left there. `settings` are NAME=VALUE.
  PrivatePostgres(const DataFolder& folder, std::vector<std::string> settings);

  // Starts it again if it has ended.
  void keep_running();

 private:
  void start();
  File take_over() const;
  void create_cluster(Command command) const;
  void wait_until_ready();
  [[noreturn]] void fail(const std::string& what) const;

  const DataFolder& folder_;
  std::vector<std::string> settings_;
  std::optional<ChildProcess> process_;
};

}  // namespace convwatch::server
