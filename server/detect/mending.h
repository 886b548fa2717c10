#pragma once

#include <cstdint>

namespace convwatch::server {

// How far an incident's confirmed findings have come back. The times are those of single launches, so that
// editing a suite changes nothing here.
struct Mending {
  std::int64_t recovered = 0;  // layers
  double regained_ms = 0;      // since each first went bad
  std::int64_t standing = 0;   // layers
  double lost_ms = 0;          // by those, now
};

// Whether enough has been mended since people were last told: a tenth of the layers, or a quarter of the
// time.
inline bool is_partial_fix(const Mending& told, const Mending& now) {
  const std::int64_t layers = now.recovered - told.recovered;
  const double ms = now.regained_ms - told.regained_ms;
  return (layers > 0 && 10 * layers >= layers + now.standing) || (ms > 0 && 4 * ms >= ms + now.lost_ms);
}

}  // namespace convwatch::server
