#pragma once

#include <optional>
#include <string>
#include <vector>

// The agent and a worker exchange frames over a socket of their own, so nothing that a library prints can
// be mistaken for a message.
namespace convwatch::agent {

// The worker's end of the socket.
inline constexpr int kWorkerSocket = 3;

// A list of byte strings.
using Frame = std::vector<std::string>;

// False if the other end has gone.
bool send_frame(int socket, const Frame& frame);

// Collects a socket's bytes into frames.
class FrameReader {
 public:
  // Reads once, which blocks if nothing has arrived. False if the other end has gone.
  bool receive(int socket);
  // The next whole frame. Throws std::runtime_error if the bytes are not frames.
  std::optional<Frame> next();

 private:
  std::string pending_;
};

}  // namespace convwatch::agent
