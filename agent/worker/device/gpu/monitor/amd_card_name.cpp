#include "agent/worker/device/gpu/monitor/amd_card_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace convwatch::agent::gpu {
namespace {

// The runtime takes names from libdrm's table, and gives one of these to any card that the table lacks.
constexpr std::array<std::string_view, 4> kNoNames{"", "AMD Radeon Graphics", "AMD Radeon(TM) Graphics",
                                                   "AMD Radeon (TM) Graphics"};

}  // namespace

std::string amd_card_name(std::string_view reported, std::string_view architecture, int compute_units,
                          const StringMap& driver) {
  std::string name(reported);
  if (std::ranges::find(kNoNames, reported) != kNoNames.end()) {
    name = fmt::format("{} {}CU", architecture.substr(0, architecture.find(':')), compute_units);
  }
  for (const auto& [fact, whole] : {std::pair{"compute_partition", "SPX"}, {"memory_partition", "NPS1"}}) {
    const auto mode = driver.find(fact);
    if (mode != driver.end() && mode->second != whole) name += " " + mode->second;
  }
  return name;
}

}  // namespace convwatch::agent::gpu
