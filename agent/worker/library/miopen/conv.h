#pragma once

#include "agent/worker/library/library.h"
#include "agent/worker/library/miopen/session.h"

namespace convwatch::agent::miopen {

// The session outlives the result.
std::unique_ptr<Solvers> conv_solvers(Session& session, std::string_view key);

}  // namespace convwatch::agent::miopen
