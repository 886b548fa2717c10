#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/run.h"
#include "server/store/ids.h"

// A result's `kernels` and `workspace_bytes` are the same night after night, so a target stores each pair
// once. They are kept as they were sent, well formed or not.
namespace convwatch::server {

// Stores the pairs that are new to the run's target, and gives each result's. Needs the target's lock.
std::vector<std::optional<Id>> intern_kernel_lists(db::Connection& db, Id run,
                                                   std::span<const Result> results);

// The unknown fields that a kernel list does not hold.
UnknownFields beside_kernel_list(const UnknownFields& fields);

// Gives a result the two columns of its kernel list back.
void restore_kernel_list(Result& result, std::string kernels, std::string workspace);

}  // namespace convwatch::server
