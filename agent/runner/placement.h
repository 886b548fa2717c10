#pragma once

#include <span>
#include <string>
#include <string_view>

namespace convwatch::agent {

// The index of the card that measures a problem, by rendezvous hashing: it depends on neither the other
// problems nor the order of the cards, and a card that comes or goes moves only its own problems. Histories
// rest on it, so it stays the same between releases. `cards` holds at least one id.
std::size_t card_of(std::string_view problem, std::span<const std::string> cards);

}  // namespace convwatch::agent
