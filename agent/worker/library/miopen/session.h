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
  Session(const SharedLibrary& library, Device& device, std::string architecture, Selection selection);

  Owned<Handle> new_handle() const;

  // A handle keeps compiled kernels under a key that lacks the math type, so fp32 and TF32 must not share
  // one.
  Handle* handle_for(DataType type);

  // Throws Failure(unsupported) where MIOpen would quietly compute this type as another.
  void require_type(DataType type) const;

  // After a search, which may have left a kernel running on a stream of its own, or an error that a later
  // launch would be blamed for. Throws Failure if it broke the device.
  void settle() const;

  Api api;
  Device& device;
  std::string architecture;  // such as gfx942; empty on the host
  Selection selection;
  Owned<Handle> handle;
  std::array<std::size_t, 3> version{};
  std::optional<Owned<Handle>> tf32_handle;
  // By problem key. A full search rewrites the problem's record, so asking again would give another pick than
  // an application gets.
  std::map<std::string, Choices> rankings;
};

}  // namespace convwatch::agent::miopen
