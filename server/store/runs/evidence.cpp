#include "server/store/runs/evidence.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "protocol/fields/origin.h"
#include "protocol/run_json.h"
#include "server/detect/step_series.h"
#include "server/detect/time/control.h"
#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kResults = R"(
  SELECT u.place, x.run, x.position, x.layer, x.status, x.solver, x.metric, x.error, x.samples, x.rest
  FROM unnest($1, $2) WITH ORDINALITY u (series, since, place)
  CROSS JOIN LATERAL (SELECT * FROM results WHERE series = u.series AND build_date BETWEEN u.since AND $3 OFFSET 0) x)";

constexpr std::string_view kCandidates = R"(
  SELECT u.place, c.status, c.solver, c.metric, c.error, c.samples
  FROM unnest($1, $2) WITH ORDINALITY u (run, position, place)
  CROSS JOIN LATERAL (SELECT * FROM candidates WHERE run = u.run AND position = u.position ORDER BY rank) c
  ORDER BY u.place, c.rank)";

void read_measurement(Columns& columns, const Dictionary& dictionary, Measurement& measurement) {
  measurement.status = columns.status();
  measurement.solver = dictionary.solver(columns.next<std::optional<Id>>());
  measurement.error = columns.error();
  columns.samples(measurement.time_ms);
}

// One column: results.rest.
Result read_rest(Columns& columns) {
  auto rest = columns.next<std::optional<std::string>>();
  return rest ? parse_result(std::move(*rest)) : Result{};
}

Sighting sighting_of(const Result& result, const LayerUse* layer, const RunStamp& run) {
  const Origin origin = origin_of(result);
  return {
      .layer = layer,
      .partial = !run.lists_layers(),
      .observation = observe(result, origin.device_id.empty() ? run.device : device_tag(origin.device_id)),
      .shared_tag = origin.shared_id.empty() ? 0 : std::hash<std::string>()(origin.shared_id)};
}

const RunStamp* counted_run(const RunStamps& runs, Id id) {
  const auto found = runs.find(id);
  return found == runs.end() || found->second.excluded ? nullptr : &found->second;
}

// The candidates of those results whose runs have any, numbered from 1 in their order.
std::optional<db::Rows> read_candidates(db::Connection& db, const RunStamps& runs, const db::Rows& results) {
  std::vector<Id> ids;
  std::vector<std::int32_t> positions;
  for (const db::Row& row : results) {
    const RunStamp* run = counted_run(runs, row.get<Id>(1));
    if (run == nullptr || !run->has_candidates) continue;
    ids.push_back(run->id);
    positions.push_back(row.get<std::int32_t>(2));
  }
  return ids.empty() ? std::nullopt : std::optional(db.query(kCandidates, ids, positions));
}

// The cards of a set of shards count as one, whichever of them a scheduler gave each shard.
std::uint32_t pool_tag(const std::set<std::uint32_t>& devices) {
  return devices.size() == 1 ? *devices.begin() : device_tag(fmt::format("{}", fmt::join(devices, " ")));
}

// Gathers the correct results of a run.
class StepBuilder {
 public:
  void add(Id series, std::int64_t count, double time_ms, const Result& result) {
    layers_.push_back({series, count, time_ms});
    shared_ += is_shared(result.conditions) ? 1 : 0;
    if (const std::optional<Control> control = control_of(result)) keep_surer(control_, control->step);
  }

  Sighting finish(const LayerUse* layer, std::uint32_t device) {
    std::ranges::sort(layers_, {}, [](const StepRun::Layer& l) { return std::pair(l.series, l.time_ms); });
    // Nothing keeps the shards of a script from overlapping.
    layers_.erase(std::ranges::unique(layers_, {}, &StepRun::Layer::series).begin(), layers_.end());
    const bool shared = 2 * shared_ > layers_.size();
    return {.layer = layer,
            .step = std::make_shared<StepRun>(StepRun{device, shared, std::move(layers_), control_})};
  }

 private:
  std::vector<StepRun::Layer> layers_;
  std::size_t shared_ = 0;
  std::optional<PairedRatio> control_;
};

}  // namespace

std::vector<SeriesSighting> sightings_of(const Run& run, const RunStamp& stamp,
                                         const InternedResults& interned, const LayerUse* step,
                                         Id step_series) {
  std::vector<SeriesSighting> sightings;
  sightings.reserve(run.results.size() + 1);
  if (stamp.shard) step = nullptr;
  StepBuilder steps;
  for (std::size_t i = 0; i < run.results.size(); ++i) {
    const InternedResults::Entry& entry = interned.results[i];
    sightings.push_back({entry.series, stamp.id, sighting_of(run.results[i], entry.layer, stamp)});
    const Observation& seen = sightings.back().sighting.observation;
    if (step != nullptr && seen.status == Status::ok)
      steps.add(entry.series, entry.layer->count, seen.time_ms, run.results[i]);
  }
  if (step != nullptr) sightings.push_back({step_series, stamp.id, steps.finish(step, stamp.device)});
  if (!std::ranges::is_sorted(sightings, {}, &SeriesSighting::series))
    std::ranges::sort(sightings, {}, &SeriesSighting::series);
  return sightings;
}

std::vector<std::vector<SeriesSighting>> read_sightings(db::Connection& db, const Dictionary& dictionary,
                                                        const RunStamps& runs, std::span<const Id> series,
                                                        std::span<const Timestamp> since, Timestamp until) {
  const db::Rows results = db.query(kResults, series, since, until);
  const std::optional<db::Rows> candidates = read_candidates(db, runs, results);
  std::vector<std::vector<SeriesSighting>> sightings(series.size());
  Result result;
  std::int64_t with_candidates = 0;
  std::size_t next = 0;  // of the candidates
  for (const db::Row& row : results) {
    const RunStamp* run = counted_run(runs, row.get<Id>(1));
    if (run == nullptr) continue;
    Columns columns(row, 4);
    read_measurement(columns, dictionary, result);
    Result rest = read_rest(columns);
    result.conditions = std::move(rest.conditions);
    result.unknown = std::move(rest.unknown);
    result.candidates.clear();
    if (run->has_candidates) ++with_candidates;
    while (run->has_candidates && next < candidates->size() &&
           (*candidates)[next].get<std::int64_t>(0) == with_candidates) {
      Columns candidate((*candidates)[next++], 1);
      read_measurement(candidate, dictionary, result.candidates.emplace_back());
    }
    const std::size_t index = row.get<std::size_t>(0) - 1;
    const LayerUse& layer = dictionary.series(series[index]).layer(row.get<Id>(3));
    sightings[index].push_back({series[index], run->id, sighting_of(result, &layer, *run)});
  }
  return sightings;
}

StepReader::StepReader(db::Connection& db, const Series& step) : db_(db), layer_(step.layers.front()) {
  for (const db::Row& row : db.query("SELECT id, count FROM layers WHERE suite = $1", layer_->suite))
    counts_.emplace(row.get<Id>(0), row.get<std::int64_t>(1));
}

std::vector<Sighting> StepReader::read(const BuildRuns& build, const RunStamps& runs) const {
  std::vector<Sighting> sightings;
  if (!build.has_complete_run(layer_->suite)) return sightings;
  for (const std::vector<Id>& whole : build.wholes(layer_->suite, runs)) {
    std::int64_t results = 0;
    std::set<std::uint32_t> devices;
    for (const Id id : whole) {
      results += runs.at(id).results;
      devices.insert(runs.at(id).device);
    }
    if (!is_model_sized(results)) continue;
    StepBuilder steps;
    for (const db::Row& row : db_.query(
             "SELECT series, layer, time_ms, rest FROM results WHERE run = ANY($1) AND status = 0", whole)) {
      const auto [series, layer, time_ms] = row.as<Id, Id, double>();
      Columns rest(row, 3);
      steps.add(series, counts_.at(layer), time_ms, read_rest(rest));
    }
    sightings.push_back(steps.finish(layer_, pool_tag(devices)));
  }
  return sightings;
}

}  // namespace convwatch::server
