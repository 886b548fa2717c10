#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/worker/device/device.h"
#include "agent/worker/library/miopen/api.h"

namespace convwatch::agent::miopen {

struct Choice {
  std::uint64_t id = 0;
  Algorithm algorithm{};
};

// Best first.
using Choices = std::vector<Choice>;

// What the problems of one loaded library share.
struct Session {
  Session(const SharedLibrary& library, Device& device, Selection selection);

  Owned<Handle> new_handle() const;

  // A handle keeps compiled kernels under a key that lacks the math type, so fp32 and TF32 must not share
  // one.
  Handle* handle_for(DataType type);

  Api api;
  Device& device;
  Selection selection;
  Owned<Handle> handle;
  std::optional<Owned<Handle>> tf32_handle;
  // By problem key. A full search rewrites the problem's record, so asking again would give another pick than
  // an application gets.
  std::map<std::string, Choices> rankings;
};

}  // namespace convwatch::agent::miopen
