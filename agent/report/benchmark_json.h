#pragma once

#include <string>

#include "protocol/run.h"

namespace convwatch::agent {

// The run as Google Benchmark's own reporter writes it: an entry for each ok result, named by its key and
// with its median time. Other results are only counted, in the context: the format's readers take them for
// fast ones.
std::string benchmark_json(const Run& run);

}  // namespace convwatch::agent
