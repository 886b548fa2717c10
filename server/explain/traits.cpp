#include "server/explain/traits.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <set>

#include "protocol/ops/facts.h"

namespace convwatch::server {
namespace {

constexpr int kMostNamed = 3;

// Bit i is set if `own` has traits[i].
unsigned shared_with(const std::vector<Trait>& own, const std::vector<Trait>& traits) {
  static_assert(kMostTraits <= std::numeric_limits<unsigned>::digits);
  unsigned set = 0;
  for (std::size_t i = 0; i < traits.size(); ++i) {
    if (std::ranges::find(own, traits[i].id, &Trait::id) != own.end()) set |= 1U << i;
  }
  return set;
}

// The smallest subset of `shared` that none of `others` contains, with the earliest traits; or 0.
unsigned smallest_separator(unsigned shared, const std::set<unsigned>& others) {
  for (int size = 1; size <= kMostNamed; ++size) {
    for (unsigned subset = shared & -shared; subset != 0; subset = (subset - shared) & shared) {
      if (std::popcount(subset) != size) continue;
      if (std::ranges::none_of(others, [&](unsigned other) { return (other & subset) == subset; }))
        return subset;
    }
  }
  return 0;
}

}  // namespace

std::vector<std::string> separating_traits(std::span<const std::string_view> affected,
                                           std::span<const std::string_view> unaffected) {
  if (affected.empty()) return {};
  const std::vector<Trait> traits = traits_of(affected.front());
  if (traits.empty()) return {};
  unsigned shared = ~0U;
  for (const std::string_view key : affected) shared &= shared_with(traits_of(key), traits);
  std::set<unsigned> others;
  for (const std::string_view key : unaffected) {
    if (const std::vector<Trait> own = traits_of(key); !own.empty()) others.insert(shared_with(own, traits));
  }
  if (others.empty()) return {};

  const unsigned chosen = smallest_separator(shared, others);
  std::vector<std::string> phrases;
  bool has_limit = false;
  for (std::size_t i = 0; i < traits.size(); ++i) {
    if ((chosen >> i & 1U) == 0) continue;
    phrases.push_back(traits[i].phrase);
    has_limit = has_limit || traits[i].is_limit;
  }
  // As many traits as layers would set any layers apart, by chance.
  if (phrases.size() - static_cast<std::size_t>(has_limit) >= affected.size()) phrases.clear();
  return phrases;
}

}  // namespace convwatch::server
