#include "server/app/storage.h"

#include <thread>

#include "protocol/input_error.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

Storage::Storage(const StorageOptions& options, Use use) : url_(options.database) {
  if (options.data_dir.empty()) return;
  if (use == Use::visit && !DataFolder::holds_database(options.data_dir)) {
    throw InputError("--data-dir: there is no convwatch database in " + options.data_dir);
  }
  url_ = folder_.emplace(options.data_dir).url();
  if (lock_or_join(use)) postgres_.emplace(*folder_, options.postgres_settings);
}

// True if this process is to run PostgreSQL. The holder of the lock may be just starting, or just ending.
bool Storage::lock_or_join(Use use) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + (use == Use::serve ? 2s : 120s);
  while (!folder_->try_lock()) {
    if (use != Use::serve && db::accepts_sessions(url_)) return false;
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(
          folder_->path().string() +
          " is in use by another convwatch-server; to run several, give them one --database");
    }
    std::this_thread::sleep_for(20ms);
  }
  return true;
}

void Storage::keep_running() {
  if (postgres_) postgres_->keep_running();
}

}  // namespace convwatch::server
