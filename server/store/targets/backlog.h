#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/store/ids.h"
#include "server/store/line.h"

// The reanalysis that is owed. It is stored with the change that calls for it, so a crash loses none.
namespace convwatch::server {

struct PendingSeries {
  Id series = 0;
  Timestamp since;
  bool upgrade = false;  // its findings are of older rules
};

struct NamedLayer {
  Id series = 0;
  std::string problem;
  std::string name;
};

// Asks for the layers that match a glob. It alone needs no lock.
void request_reanalysis(db::Connection& db, std::span<const Id> targets, std::string_view layer);

// Removes a target's requests, and gives their globs.
std::vector<std::string> take_requests(db::Connection& db, Id target);

std::vector<NamedLayer> named_layers(db::Connection& db, Id target);
std::vector<Id> all_series(db::Connection& db, Id target);

void add_pending(db::Connection& db, const Line& line, std::span<const Id> series, Timestamp since,
                 bool upgrade);
void remove_pending(db::Connection& db, const Line& line, std::span<const Id> series);
bool has_pending(db::Connection& db, const Line& line);
std::vector<PendingSeries> first_pending(db::Connection& db, const Line& line, std::int64_t limit);
std::vector<PendingSeries> pending_among(db::Connection& db, const Line& line, std::span<const Id> series);

// Keeps the background task away for a moment, since more runs of a backfill may follow.
void note_deferral(db::Connection& db, Id target);

// Those with older rules, requests, pending series, stale summaries or runs without a baseline.
std::vector<Id> targets_with_backlog(db::Connection& db);

}  // namespace convwatch::server
