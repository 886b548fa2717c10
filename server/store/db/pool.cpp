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
  return {*this, std::make_unique<Connection>(url_)};
}

std::unique_ptr<Connection> Pool::take_idle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

}  // namespace convwatch::server::db
