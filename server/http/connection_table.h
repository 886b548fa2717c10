#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>

namespace convwatch::server {

// Every open connection with its deadline; threads may share it. A connection is ended from outside by
// shutting its socket down, which fails its pending read or write. That costs a request no timers.
class ConnectionTable {
 public:
  using Clock = std::chrono::steady_clock;

  // What a connection is waiting for. A read that is cut leaves the socket able to send an error.
  enum class Wait { nothing, read, write };

 private:
  struct State {
    int socket;
    bool busy = false;  // between a request's head and the end of its answer
    bool cut = false;
    Wait wait = Wait::nothing;
    Clock::time_point deadline;
  };

 public:
  // One connection's row. Destroy it before the socket is closed.
  class Entry {
   public:
    // With a full table, this cuts the connection that has been idle longest.
    Entry(ConnectionTable& table, int socket);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    void wait_for(Wait wait, Clock::time_point deadline = {});

    // False if the request must be refused: too many are in progress, or the server is stopping.
    [[nodiscard]] bool begin_request();
    void end_request();

    bool cut() const;

   private:
    ConnectionTable& table_;
    std::list<State>::iterator state_;
  };

  explicit ConnectionTable(std::size_t max_requests) : max_requests_(max_requests) {}

  // Cuts what is overdue and, once draining, what is idle. Call it a few times a second.
  void sweep();

  // Refuses further requests, and waits for all connections to end. False if some outlast `grace`.
  bool drain(Clock::duration grace);
  bool draining() const;

  // Connections beyond `max_requests` that are kept so that they can be told 503.
  static constexpr std::size_t kSpareConnections = 64;

 private:
  static void cut(State& state);

  std::size_t max_requests_;
  mutable std::mutex mutex_;
  std::condition_variable emptied_;
  std::list<State> states_;  // least recently used first
  std::size_t requests_ = 0;
  bool draining_ = false;
};

}  // namespace convwatch::server
