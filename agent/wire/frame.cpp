#include "agent/wire/frame.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace convwatch::agent {
namespace {

// A frame is its number of fields, then each field's length and bytes. Both ends are on one machine.
using Length = std::uint32_t;
constexpr Length kLargestLength = 1 << 24;

void append_length(std::string& bytes, std::size_t size) {
  const auto length = static_cast<Length>(size);
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
}

std::optional<Length> take_length(std::string_view& bytes) {
  Length length = 0;
  if (bytes.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > kLargestLength) throw std::runtime_error("a garbled message");
  bytes.remove_prefix(sizeof length);
  return length;
}

}  // namespace

bool send_frame(int socket, const Frame& frame) {
  std::string bytes;
  append_length(bytes, frame.size());
  for (const std::string& field : frame) {
    append_length(bytes, field.size());
    bytes += field;
  }
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

bool FrameReader::receive(int socket) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = recv(socket, buffer.data(), buffer.size(), 0);
  if (count > 0) pending_.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && errno == EINTR);
}

std::optional<Frame> FrameReader::next() {
  std::string_view rest = pending_;
  const auto fields = take_length(rest);
  if (!fields) return std::nullopt;
  Frame frame;
  while (frame.size() < *fields) {
    const auto length = take_length(rest);
    if (!length || rest.size() < *length) return std::nullopt;
    frame.emplace_back(rest.substr(0, *length));
    rest.remove_prefix(*length);
  }
  pending_.erase(0, pending_.size() - rest.size());
  return frame;
}

}  // namespace convwatch::agent
