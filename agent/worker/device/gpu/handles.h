#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

#include "agent/worker/device/device.h"
#include "agent/worker/device/gpu/runtime.h"

// Owners for the runtime's handles. The functions throw Failure.
namespace convwatch::agent::gpu {

// Throws Failure unless the call succeeded. `action` completes "CUDA could not ...".
void require(Error error, const char* action);

// Releasing fails only in a poisoned context, which ends with the process.
struct Release {
  void operator()(Stream stream) const;
  void operator()(Event event) const;
  void operator()(unsigned* pinned) const;
};

using OwnedStream = std::unique_ptr<std::remove_pointer_t<Stream>, Release>;
using OwnedEvent = std::unique_ptr<std::remove_pointer_t<Event>, Release>;
using PinnedWord = std::unique_ptr<unsigned, Release>;

OwnedStream make_stream();
OwnedEvent make_event();
// A zero in host memory, whose changes a running kernel sees.
PinnedWord make_pinned_word();
Buffer make_buffer(std::size_t bytes);

template <typename T>
T* as(const Buffer& buffer) {
  return reinterpret_cast<T*>(buffer.get());
}

// About how often the kernels' ticks() counts in a millisecond.
long long tick_rate_khz();

// Waits for earlier work on the stream, and for the copy.
void copy(Stream stream, void* to, const void* from, std::size_t bytes);

}  // namespace convwatch::agent::gpu
