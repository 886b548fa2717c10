#pragma once

#include <stdexcept>

namespace convwatch {

// Something a user wrote is wrong. The message names where (field, line or flag) and why.
// The agent exits with 2 on it, and the server answers 4xx.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The input may be well formed, but it is past a stated limit.
class LimitError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace convwatch
