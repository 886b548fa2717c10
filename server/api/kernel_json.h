#pragma once

#include "server/explain/kernel_changes.h"
#include "server/support/json_writer.h"

namespace convwatch::server {

// An array of the gravest changes, each with the kernels of one layer before and after.
void write_kernel_changes(JsonWriter& json, const KernelComparison& comparison);

}  // namespace convwatch::server
