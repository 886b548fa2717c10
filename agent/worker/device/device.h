#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/wire/job.h"
#include "agent/worker/verify/element.h"
#include "protocol/fields/kernels.h"
#include "protocol/run.h"

namespace convwatch::agent {

// Device memory, aligned to at least 256 bytes. It must not outlive its device.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

// Allocates, fills and times, for any operation. One thread uses it.
// Calls throw Failure; work is ordered on stream().
class Device {
 public:
  virtual ~Device() = default;

  // device, device_id, device_memory_bytes, driver, clocks and the like.
  virtual StringMap environment() const = 0;
  // Throttling and other users right now; empty when nothing disturbs.
  virtual StringMap conditions() = 0;
  // The runtime's stream, for libraries; null on the host.
  virtual void* stream() = 0;
  // False after a sticky error, which only a new process clears.
  virtual bool healthy() = 0;
  // How many devices of this kind the machine has, this one included.
  virtual int count() const { return 1; }
  // Makes this the device that libraries see from the calling thread. Any thread may call it.
  virtual void enter_thread() const {}

  // Does not run `launch`, but gives a function that enqueues all of its kernels at once, so that the host
  // leaves no gaps between them. It is empty if the device or the library cannot do that.
  virtual std::function<void()> record(const std::function<void()>& /*launch*/) { return {}; }

  virtual std::size_t free_bytes() = 0;
  // Throws Failure(out_of_memory).
  virtual Buffer allocate(std::size_t bytes) = 0;
  virtual void fill_bytes(void* data, std::size_t bytes, std::uint8_t value) = 0;
  virtual void fill_random(void* data, std::int64_t elements, const Fill& fill) = 0;
  // Enqueues a copy to the device, from its own memory or the host's. The latter may be freed at once.
  virtual void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  // Waits for earlier work.
  virtual void read(void* host, const void* data, std::size_t bytes) = 0;
  // A hash of the memory, from a device on which that costs far less than a check.
  virtual std::optional<std::size_t> digest(const void* /*data*/, std::size_t /*bytes*/) {
    return std::nullopt;
  }

  // Takes `samples` samples of the device time of `launch`, in milliseconds a launch, and waits for them.
  // `expected_ms` is an earlier sample, or 0 for none: with 0 each sample is exactly one launch.
  virtual std::vector<double> time(const std::function<void()>& launch, int samples, double expected_ms) = 0;
  // The time of a short, fixed piece of work, which shows the clock right now; nothing on a CPU.
  virtual std::optional<double> pace_ms() { return std::nullopt; }
  // What `launch` would run, without running it: an entry for each launch, named by its symbol. Empty where
  // the device cannot tell. After a failure, neither the stream nor the library may be used again.
  virtual Kernels capture(const std::function<void()>& /*launch*/) { return {}; }
};

}  // namespace convwatch::agent
