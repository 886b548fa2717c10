#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "server/detect/time/history.h"

namespace convwatch::server {

// Up to one value for each reading of a history, off the heap.
template <class T>
class Few {
 public:
  Few() { values_.front() = {}; }  // leaves the rest alone
  Few(const Few& other) { *this = other; }
  Few& operator=(const Few& other) {
    if (this != &other) std::copy(other.begin(), other.end(), values_.begin());
    size_ = other.size_;
    return *this;
  }

  T& add(const T& value) { return values_.at(size_++) = value; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return values_.data(); }
  T* end() { return values_.data() + size_; }
  const T* begin() const { return values_.data(); }
  const T* end() const { return values_.data() + size_; }
  const T& operator[](std::size_t index) const { return values_[index]; }

  // These two reorder the values, and need at least one.
  T ranked(std::size_t rank) {
    std::nth_element(begin(), begin() + rank, end());
    return values_[rank];
  }
  T median() {
    const T upper = ranked(size_ / 2);
    return size_ % 2 == 1 ? upper : (upper + *std::max_element(begin(), begin() + size_ / 2)) / 2;
  }

 private:
  std::array<T, History::kCapacity> values_;
  std::size_t size_ = 0;
};

}  // namespace convwatch::server
