#pragma once

#include <chrono>
#include <cstddef>

namespace convwatch::server {

// What the transport allows; docs/operations.md explains each.
struct Limits {
  static constexpr std::size_t kSmallBody = std::size_t{1} << 20;
  static constexpr std::size_t kLargeUpload = std::size_t{16} << 20;  // these are handled one at a time
  static constexpr std::size_t kAnswerMemory = std::size_t{256} << 20;
  static constexpr std::size_t kMinBytesPerSecond = 8'192;

  std::size_t max_body = std::size_t{256} << 20;
  std::size_t max_connections = 512;
  std::chrono::seconds client_timeout{30};
  int read_threads = 8;
  int ingest_threads = 2;
};

}  // namespace convwatch::server
