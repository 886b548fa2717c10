#pragma once

#include <span>
#include <vector>

#include "server/store/ids.h"

// Which layers a suite holds.
namespace convwatch::server {

// Ascending, each once.
std::vector<Id> series_of_runs(db::Connection& db, std::span<const Id> runs);

enum class Listing {
  whole,  // the run's layers are the suite's
  part,   // they replace only those of the same series
};

// Records what a suite holds now on a branch, by the runs of one build or none. Returns the series for which
// that changed.
std::vector<Id> list_layers(db::Connection& db, Id suite, std::string_view branch, std::span<const Id> runs,
                            Listing listing);

}  // namespace convwatch::server
