#pragma once

#include <functional>

#include "agent/wire/messages.h"
#include "protocol/ops/facts.h"

namespace convwatch::agent {

// Answers a request with Listed, Measured or Failed. It may throw Interrupted.
using AskWorker = std::function<Reply(const Request&)>;

// Whether one --deny-solver withdraws the offer from a problem of that direction.
bool denies(std::string_view glob, const Offer& offer, std::optional<Direction> direction);

// Picks a solver as the selection and the options say, and measures it; with all_solvers, the others too.
// Interrupted among the others, it gives the pick without them.
Result select_and_measure(const AskWorker& ask, const std::string& problem, Selection selection,
                          const JobOptions& options);

}  // namespace convwatch::agent
