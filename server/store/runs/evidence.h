#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "server/detect/fold.h"
#include "server/store/runs/dictionary.h"

// Turns results, submitted or stored, into what a Fold takes. Both ways give the same.
namespace convwatch::server {

using RunStamps = std::unordered_map<Id, RunStamp>;

struct SeriesSighting {
  Id series = 0;
  Id run = 0;
  Sighting sighting;
};

// Of a submitted run, by series. With `step`, that includes the sighting of its step time, unless
// the run is a shard.
std::vector<SeriesSighting> sightings_of(const Run& run, const RunStamp& stamp,
                                         const InternedResults& interned, const LayerUse* step,
                                         Id step_series);

// The sightings of each of `series` from its date in `since` up to `until`, in no order, as far as their runs
// are among `runs` and not excluded. The dictionary must have loaded the series; none may be a step time.
std::vector<std::vector<SeriesSighting>> read_sightings(db::Connection& db, const Dictionary& dictionary,
                                                        const RunStamps& runs, std::span<const Id> series,
                                                        std::span<const Timestamp> since, Timestamp until);

// Reads one suite's step time, a build at a time.
class StepReader {
 public:
  StepReader(db::Connection& db, const Series& step);

  std::vector<Sighting> read(const BuildRuns& build, const RunStamps& runs) const;

 private:
  db::Connection& db_;
  const LayerUse* layer_;
  std::unordered_map<Id, std::int64_t> counts_;  // by layer
};

}  // namespace convwatch::server
