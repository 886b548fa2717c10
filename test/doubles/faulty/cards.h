#pragma once

#include "agent/worker/platform/platform.h"

namespace convwatch::test {

// The host, or with FAULTY_CARDS a node of pretended cards, which compute on the host:
//   FAULTY_CARDS       "ID=MS,...": each card's id, and the time that it reports for any launch
//   FAULTY_DEAD_CARDS  a folder; a card does not start while a file in it has the card's id as its name
//   FAULTY_CONTEXTS    a folder; each worker has a file there while it lives, and counts the other files
//   FAULTY_CARD_DIES   "ID", or "any": that card dies, for good, in a worker's launch number FAULTY_CARD_LIFE
agent::Platform open_cards(const agent::Setup& setup);

}  // namespace convwatch::test
