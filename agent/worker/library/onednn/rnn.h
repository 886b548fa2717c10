#pragma once

#include "agent/worker/library/library.h"
#include "agent/worker/library/onednn/api.h"

namespace convwatch::agent::onednn {

// The API outlives the result.
std::unique_ptr<Solvers> rnn_solvers(const Api& api, std::string_view key);

}  // namespace convwatch::agent::onednn
