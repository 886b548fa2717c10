#pragma once

#include "agent/worker/library/cudnn/api.h"
#include "agent/worker/library/library.h"

namespace convwatch::agent::cudnn {

// The API and the handle outlive the result.
std::unique_ptr<Solvers> conv_solvers(const Api& api, void* handle, std::string_view key);

}  // namespace convwatch::agent::cudnn
