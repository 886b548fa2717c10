#pragma once

#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace convwatch::server {

// Lets a fixed number of coroutines block their threads at once; the others wait their turn without a thread.
// With more threads than all lanes have places, I/O never stalls, and a request that finds a free place is
// read, handled and answered by one thread, with no hand-over.
class Lane {
 public:
  explicit Lane(int places) : free_(places) {}

  template <class Work>
  boost::asio::awaitable<void> run(Work& work) {
    if (!try_enter()) co_await wait_for_turn();
    const std::unique_ptr<Lane, Leave> place(this);
    work();
  }

 private:
  struct Leave {
    void operator()(Lane* lane) const { lane->leave(); }
  };

  bool try_enter() {
    const std::lock_guard lock(mutex_);
    if (free_ == 0) return false;
    --free_;
    return true;
  }

  boost::asio::awaitable<void> wait_for_turn() {
    const auto enqueue = [this](auto handler) {
      auto resume = [shared = std::make_shared<decltype(handler)>(std::move(handler))] {
        boost::asio::post(std::move(*shared));
      };
      const std::lock_guard lock(mutex_);
      if (free_ == 0) return waiting_.push_back(std::move(resume));
      --free_;
      resume();
    };
    return boost::asio::async_initiate<const boost::asio::use_awaitable_t<>&, void()>(
        enqueue, boost::asio::use_awaitable);
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty()) {
      ++free_;
    } else {
      waiting_.front()();
      waiting_.pop_front();
    }
  }

  std::mutex mutex_;
  int free_;
  std::deque<std::function<void()>> waiting_;
};

}  // namespace convwatch::server
