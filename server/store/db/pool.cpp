#include "server/store/db/pool.h"

namespace convwatch::server::db {

Pool::Lease::~Lease() {
  connection_->set_patience(Connection::kDefaultPatience);
  if (!connection_->idle()) return;
  const std::lock_guard lock(pool_.mutex_);
  pool_.idle_.push_back(std::move(connection_));
}

Pool::Lease Pool::acquire() {
  while (std::unique_ptr<Connection> connection = take_idle()) {
    if (connection->reusable()) return {*this, std::move(connection)};
  }
  return {*this, connect()};
}

// After an attempt that timed out, others fail at once for as long as it took, rather than each waiting in
// turn.
std::unique_ptr<Connection> Pool::connect() {
  const auto start = std::chrono::steady_clock::now();
  if (const std::lock_guard lock(mutex_); start < unreachable_until_) {
    throw Unavailable("the last attempt to connect to PostgreSQL timed out");
  }
  try {
    return std::make_unique<Connection>(url_);
  } catch (const Unavailable&) {
    const auto end = std::chrono::steady_clock::now();
    const std::lock_guard lock(mutex_);
    if (end - start > std::chrono::seconds(3)) unreachable_until_ = end + (end - start);
    throw;
  }
}

std::unique_ptr<Connection> Pool::take_idle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

}  // namespace convwatch::server::db
