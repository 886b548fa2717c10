#include "agent/worker/device/gpu/handles.h"

#include <fmt/format.h>

#include <algorithm>

namespace convwatch::agent::gpu {

void require(Error error, const char* action) {
  if (error == GPU(Success)) return;
  // Otherwise the library's next launch would report this error as its own.
  static_cast<void>(GPU(GetLastError)());
  throw Failure(error == kOutOfMemory ? Status::out_of_memory : Status::error,
                fmt::format("{} could not {}: {}", kRuntimeName, action, GPU(GetErrorString)(error)));
}

void Release::operator()(Stream stream) const {
  static_cast<void>(GPU(StreamDestroy)(stream));
}

void Release::operator()(Event event) const {
  static_cast<void>(GPU(EventDestroy)(event));
}

void Release::operator()(unsigned* pinned) const {
#ifdef CONVWATCH_HIP
  static_cast<void>(hipHostFree(pinned));
#else
  static_cast<void>(cudaFreeHost(pinned));
#endif
}

// A blocking stream, so that what a library puts on the default stream stays in order with ours.
OwnedStream make_stream() {
  Stream stream = nullptr;
  require(GPU(StreamCreate)(&stream), "create a stream");
  return OwnedStream(stream);
}

OwnedEvent make_event() {
  Event event = nullptr;
#ifdef CONVWATCH_HIP
  // The fence writes the caches back, inside the time that is measured.
  const unsigned flags = runtime_version() >= kHip57 ? kEventWithoutSystemFence : 0;
#else
  const unsigned flags = cudaEventDefault;
#endif
  require(GPU(EventCreateWithFlags)(&event, flags), "create an event");
  return OwnedEvent(event);
}

PinnedWord make_pinned_word() {
  void* memory = nullptr;
#ifdef CONVWATCH_HIP
  require(hipHostMalloc(&memory, sizeof(unsigned), kHostMappedAndCoherent), "pin memory");
#else
  require(cudaHostAlloc(&memory, sizeof(unsigned), cudaHostAllocMapped), "pin memory");
#endif
  PinnedWord word(static_cast<unsigned*>(memory));
  *word = 0;
  return word;
}

Buffer make_buffer(std::size_t bytes) {
  void* memory = nullptr;
  require(GPU(Malloc)(&memory, std::max<std::size_t>(bytes, 1)),
          fmt::format("allocate {} bytes", bytes).c_str());
  return {static_cast<std::byte*>(memory), [](std::byte* data) { static_cast<void>(GPU(Free)(data)); }};
}

long long tick_rate_khz() {
#ifdef CONVWATCH_HIP
  int device = 0;
  int khz = 0;
  require(hipGetDevice(&device), "tell its device");
  const auto clock =
      runtime_version() >= kHip57 ? hipDeviceAttributeWallClockRate : hipDeviceAttributeClockRate;
  require(hipDeviceGetAttribute(&khz, clock, device), "tell its clock's rate");
  // The runtime gives 0 where the driver does not tell. Recent cards tick at 100 MHz.
  return khz > 0 ? khz : 100'000;
#else
  return 2'000'000;
#endif
}

void copy(Stream stream, void* to, const void* from, std::size_t bytes) {
  require(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), stream), "copy memory");
  require(GPU(StreamSynchronize)(stream), "finish its work");
}

}  // namespace convwatch::agent::gpu
