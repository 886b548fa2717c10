#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "agent/wire/frame.h"
#include "protocol/run.h"

namespace convwatch::agent {

// Unwinds from a wait when the user interrupts.
struct Interrupted {};

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

// A new folder that only this user can read, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// A worker process, in a process group and with a TMPDIR of its own. Neither outlives this object.
class WorkerProcess {
 public:
  // `variables` replace those of our own environment. Throws CannotRun.
  WorkerProcess(const std::filesystem::path& program, const StringMap& variables,
                const std::atomic<bool>& interrupted);
  ~WorkerProcess();

  // A worker that has gone shows in receive().
  void send(const Frame& frame);

  // Throws Failure(crashed) or Failure(timeout), or Interrupted, after ending the worker.
  Frame receive(std::chrono::duration<double> timeout);

  // The end of what the worker has printed since the last call.
  std::string take_output();

  bool running();

  // Ends the worker and its children at once.
  void kill();

 private:
  void read_output();
  bool wait_for_exit(std::chrono::duration<double> patience);
  [[noreturn]] void throw_crashed();

  const std::atomic<bool>& interrupted_;
  ScratchFolder scratch_;
  Descriptor socket_;
  Descriptor output_pipe_;
  pid_t pid_ = -1;
  std::optional<std::string> fate_;  // how it ended
  FrameReader reader_;
  std::string output_;
};

}  // namespace convwatch::agent
