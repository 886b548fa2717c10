#pragma once

#include <cstdint>
#include <string_view>

namespace convwatch::server {

// FNV-1a. Its values are stored, which rules out std::hash.
constexpr std::uint32_t hash_bytes(std::string_view bytes) {
  std::uint32_t hash = 2166136261U;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
  return hash;
}

}  // namespace convwatch::server
