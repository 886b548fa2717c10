#pragma once

#include "agent/worker/library/library.h"
#include "agent/worker/library/miopen/session.h"

namespace convwatch::agent::miopen {

// The session and the library outlive the result.
std::unique_ptr<Solvers> rnn_solvers(Session& session, const SharedLibrary& library, std::string_view key);

}  // namespace convwatch::agent::miopen
