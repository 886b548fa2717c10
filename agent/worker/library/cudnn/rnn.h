#pragma once

#include "agent/worker/library/cudnn/api.h"
#include "agent/worker/library/library.h"

namespace convwatch::agent::cudnn {

// The API, the handle and the device outlive the result.
std::unique_ptr<Solvers> rnn_solvers(const Api& api, void* handle, Device& device, std::string_view key);

}  // namespace convwatch::agent::cudnn
