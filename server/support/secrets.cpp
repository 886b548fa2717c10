#include "server/support/secrets.h"

#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <stdexcept>

namespace convwatch::server {
namespace {

constexpr std::string_view kTokenPrefix = "cwt_";
constexpr std::string_view kHexDigits = "0123456789abcdef";

std::string hex(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) text.append({kHexDigits[byte >> 4], kHexDigits[byte & 15]});
  return text;
}

}  // namespace

std::string new_token() {
  std::string bytes(24, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size())) != 1) {
    throw std::runtime_error("the system has no random numbers for a token");
  }
  return std::string(kTokenPrefix) + hex(bytes);
}

std::string hide_tokens(std::string text) {
  for (std::size_t at = text.find(kTokenPrefix); at != std::string::npos; at = text.find(kTokenPrefix, at)) {
    at += kTokenPrefix.size();
    const std::size_t digits = std::min(text.find_first_not_of(kHexDigits, at), text.size()) - at;
    if (digits >= 8) text.replace(at, digits, "hidden");
  }
  return text;
}

std::string sha256(std::string_view data) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (SHA256(reinterpret_cast<const unsigned char*>(data.data()), data.size(),
             reinterpret_cast<unsigned char*>(digest.data())) == nullptr) {
    throw std::runtime_error("OpenSSL has no SHA-256");
  }
  return digest;
}

std::string fingerprint(std::string_view data) {
  return hex(sha256(data).substr(0, 16));
}

}  // namespace convwatch::server
