#pragma once

#include <atomic>
#include <cstddef>

namespace convwatch::server {

// A cap on the bytes that all connections hold together; threads may share it.
class MemoryBudget {
 public:
  // One connection's part, given back on destruction.
  class Share {
   public:
    explicit Share(MemoryBudget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { budget_.used_ -= bytes_; }

    // False if that passes the cap, in which case the holder must give up.
    [[nodiscard]] bool grow(std::size_t bytes) {
      bytes_ += bytes;
      return (budget_.used_ += bytes) <= budget_.cap_;
    }

   private:
    MemoryBudget& budget_;
    std::size_t bytes_ = 0;
  };

  explicit MemoryBudget(std::size_t cap) : cap_(cap) {}

 private:
  std::size_t cap_;
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace convwatch::server
