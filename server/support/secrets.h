#pragma once

#include <string>
#include <string_view>

namespace convwatch::server {

// "cwt_" and 192 random bits in hex. The prefix lets logs and secret scanners recognise it.
std::string new_token();

// Replaces whatever looks like a token, or the start of one.
std::string hide_tokens(std::string text);

// The 32 bytes of the SHA-256 digest.
std::string sha256(std::string_view data);

// 128 bits of that digest in hex, to name something without giving it away.
std::string fingerprint(std::string_view data);

}  // namespace convwatch::server
