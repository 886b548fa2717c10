#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "protocol/run.h"

namespace convwatch {

// One of the parts into which a suite's problems are split. A partial run that names one holds all of the
// suite's problems in it, so a build that has every part has the whole suite.
struct Shard {
  static constexpr std::int32_t kMost = 10'000;

  std::int32_t index = 0;  // below `count`
  std::int32_t count = 1;

  // Schedulers count from 0 or from 1, so `index` may also be `count`, which is 0 again. Nothing for numbers
  // out of range.
  static std::optional<Shard> of(std::int64_t index, std::int64_t count);

  std::string name() const;  // "2/8"

  bool operator==(const Shard&) const = default;
};

// It travels among the run's unknown fields. One that is malformed, or in a complete run, counts as absent.
std::optional<Shard> shard_of(const Run& run);

// For a run that has none yet. It becomes partial.
void add_shard(Run& run, const Shard& shard);

}  // namespace convwatch
