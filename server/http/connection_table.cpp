#include "server/http/connection_table.h"

#include <sys/socket.h>

#include <algorithm>

namespace convwatch::server {

ConnectionTable::Entry::Entry(ConnectionTable& table, int socket) : table_(table) {
  const std::lock_guard lock(table_.mutex_);
  auto& states = table_.states_;
  if (states.size() >= table_.max_requests_ + kSpareConnections) {
    const auto idle =
        std::ranges::find_if(states, [](const State& state) { return !state.busy && !state.cut; });
    if (idle != states.end()) ConnectionTable::cut(*idle);
  }
  state_ = states.insert(states.end(), {.socket = socket});
}

ConnectionTable::Entry::~Entry() {
  const std::lock_guard lock(table_.mutex_);
  if (state_->busy) --table_.requests_;
  table_.states_.erase(state_);
  if (table_.states_.empty()) table_.emptied_.notify_all();
}

void ConnectionTable::Entry::wait_for(Wait wait, Clock::time_point deadline) {
  const std::lock_guard lock(table_.mutex_);
  state_->wait = wait;
  state_->deadline = deadline;
}

bool ConnectionTable::Entry::begin_request() {
  const std::lock_guard lock(table_.mutex_);
  state_->wait = Wait::nothing;
  if (state_->cut || table_.draining_ || table_.requests_ >= table_.max_requests_) return false;
  state_->busy = true;
  ++table_.requests_;
  return true;
}

void ConnectionTable::Entry::end_request() {
  const std::lock_guard lock(table_.mutex_);
  if (state_->busy) --table_.requests_;
  state_->busy = false;
  table_.states_.splice(table_.states_.end(), table_.states_, state_);
}

bool ConnectionTable::Entry::cut() const {
  const std::lock_guard lock(table_.mutex_);
  return state_->cut;
}

void ConnectionTable::cut(State& state) {
  state.cut = true;
  shutdown(state.socket, state.wait == Wait::write ? SHUT_RDWR : SHUT_RD);
}

void ConnectionTable::sweep() {
  const std::lock_guard lock(mutex_);
  const Clock::time_point time = Clock::now();
  for (State& state : states_) {
    const bool overdue = state.wait != Wait::nothing && state.deadline < time;
    if (overdue || (draining_ && !state.busy && state.wait == Wait::read)) cut(state);
  }
}

bool ConnectionTable::drain(Clock::duration grace) {
  std::unique_lock lock(mutex_);
  draining_ = true;
  return emptied_.wait_for(lock, grace, [this] { return states_.empty(); });
}

bool ConnectionTable::draining() const {
  const std::lock_guard lock(mutex_);
  return draining_;
}

}  // namespace convwatch::server
