#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace convwatch {

using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

// Reads RFC 3339 ("2026-09-10T02:00:00Z", any offset, optional fraction), git's "2026-09-10 04:00:00 +0200",
// or a date alone (midnight UTC). A time with no offset is ambiguous and refused.
// Throws InputError, which names `what`.
Timestamp parse_timestamp(std::string_view text, std::string_view what);

// RFC 3339 in UTC, with a fraction only where there is one.
std::string format_timestamp(Timestamp time);

Timestamp now();

}  // namespace convwatch
