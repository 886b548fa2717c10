#pragma once

#include <stdexcept>

namespace convwatch::server {

// Someone else holds what the work needs, and nothing was done. A request that throws this is handled again
// shortly, and holds no thread meanwhile.
class Busy : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace convwatch::server
