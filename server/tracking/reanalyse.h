#pragma once

#include <cstdint>
#include <optional>

#include "server/detect/finding.h"
#include "server/store/db/connection.h"

// For changes, other than runs, that bear on findings. All of these need an open transaction.
namespace convwatch::server {

// Waits for other writers of the target, and keeps them out until the transaction ends. Call it before
// changing any of its rows; lock several targets in the order of their ids.
void lock_target(db::Connection& db, std::int32_t target);

// Analyses the target again from a build on, or from its first, with the present triage and thresholds, and
// brings findings, incidents and the outbox up to date. After triage, `from` is the incident's first bad
// build.
void reanalyse(db::Connection& db, std::int32_t target, std::optional<BuildId> from = std::nullopt);

}  // namespace convwatch::server
