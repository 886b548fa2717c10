#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "agent/worker/library/library.h"
#include "agent/worker/library/miopen/search.h"

namespace convwatch::agent::miopen {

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

// The session outlives the result.
std::unique_ptr<Solvers> make_solvers(Session& session, const ConvProblem& problem);

}  // namespace convwatch::agent::miopen
