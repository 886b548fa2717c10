#include "agent/runner/placement.h"

#include <algorithm>

#include "protocol/random_word.h"

namespace convwatch::agent {
namespace {

std::uint64_t hash(std::string_view text, std::uint64_t seed) {
  for (const unsigned char c : text) seed = random_word(seed, c);
  return seed;
}

}  // namespace

std::size_t card_of(std::string_view problem, std::span<const std::string> cards) {
  const auto weight = [seed = hash(problem, 0)](const std::string& card) { return hash(card, seed); };
  return static_cast<std::size_t>(std::ranges::max_element(cards, {}, weight) - cards.begin());
}

std::int32_t shard_index_of(std::string_view problem, std::int32_t count) {
  const std::uint64_t seed = hash(problem, 1);
  std::int32_t heaviest = 0;
  for (std::int32_t index = 1; index < count; ++index) {
    if (random_word(seed, index) > random_word(seed, heaviest)) heaviest = index;
  }
  return heaviest;
}

}  // namespace convwatch::agent
