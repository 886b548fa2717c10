#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/store/db/connection.h"

namespace convwatch::server::db {

// Keeps connections between uses; threads may share it. It never waits for a connection to come back: the
// number of threads bounds the number of connections, so a thread should hold one lease at a time.
class Pool {
 public:
  // A borrowed connection: `auto db = pool.acquire(); db->query(...); Transaction transaction(*db);`
  class Lease {
   public:
    Lease(Pool& pool, std::unique_ptr<Connection> connection)
        : pool_(pool), connection_(std::move(connection)) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Connection& operator*() const { return *connection_; }
    Connection* operator->() const { return connection_.get(); }

   private:
    Pool& pool_;
    std::unique_ptr<Connection> connection_;
  };

  explicit Pool(std::string url) : url_(std::move(url)) {}

  // The most recently used connection that is still alive, or a new one. Throws Unavailable.
  Lease acquire();

 private:
  std::unique_ptr<Connection> take_idle();
  std::unique_ptr<Connection> connect();

  std::string url_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::chrono::steady_clock::time_point unreachable_until_;
};

}  // namespace convwatch::server::db
