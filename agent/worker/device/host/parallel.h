#pragma once

#include <cstdint>
#include <functional>

namespace convwatch::agent {

// The CPUs that this process may run on, or its quota of them if that is less. The first call decides: an
// OpenMP runtime may pin the thread later.
int host_threads();

// Calls work(task, thread) for each task below `tasks`, with `thread` below host_threads(), and waits.
void parallel_for(std::int64_t tasks, const std::function<void(std::int64_t task, int thread)>& work);

}  // namespace convwatch::agent
