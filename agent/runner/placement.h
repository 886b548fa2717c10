#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace convwatch::agent {

// The index of the card that measures a problem, by rendezvous hashing: it depends on neither the other
// problems nor the order of the cards, and a card that comes or goes moves only its own problems. Histories
// rest on it, so it stays the same between releases. `cards` holds at least one id.
std::size_t card_of(std::string_view problem, std::span<const std::string> cards);

// The shard, below `count`, that a problem belongs to. The same holds for it, and it says nothing about the
// card, so each shard keeps all its cards busy.
std::int32_t shard_index_of(std::string_view problem, std::int32_t count);

}  // namespace convwatch::agent
