#include "server/tracking/replay.h"

#include <algorithm>

#include "server/detect/step_series.h"
#include "server/store/findings/checkpoints.h"
#include "server/store/runs/evidence.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kStepsPerBatch = 40'000;

std::size_t first_own_from(const Timeline& timeline, Timestamp date) {
  std::size_t rank = timeline.first_from(date);
  while (rank < timeline.builds().size() && !timeline.is_own(timeline.builds()[rank])) ++rank;
  return rank;
}

// Steps one series through the builds, in the order of their ranks.
class SeriesReplay {
 public:
  SeriesReplay(Id series, Fold start, const Timeline& timeline, const TargetThresholds& thresholds,
               const ReplayPlan& plan, Replay& out)
      : series_(series),
        fold_(std::move(start)),
        timeline_(timeline),
        thresholds_(thresholds),
        plan_(plan),
        out_(out),
        first_(fold_.last_build() == 0 ? 0 : timeline.rank(fold_.last_build()) + 1),
        end_(plan.last == nullptr ? timeline.builds().size() : timeline.rank(plan.last->id) + 1),
        reported_(first_own_from(timeline, plan.from)) {}

  void fold_results(std::vector<SeriesSighting> all) {
    std::vector<std::pair<std::size_t, std::size_t>> order;  // rank and index
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (const std::size_t rank = timeline_.rank(timeline_.runs().at(all[i].run).build);
          rank >= first_ && rank < end_)
        order.emplace_back(rank, i);
    }
    std::ranges::sort(order);
    auto next = order.begin();
    for (std::size_t rank = first_; rank < end_; ++rank) {
      for (; next != order.end() && next->first == rank; ++next)
        sightings_.push_back(std::move(all[next->second].sighting));
      step(rank, next == order.end());
    }
    finish();
  }

  void fold_step_times(const StepReader& reader) {
    for (std::size_t rank = first_; rank < end_; ++rank) {
      sightings_ = reader.read(timeline_.builds()[rank], timeline_.runs());
      step(rank, true);
    }
    finish();
  }

 private:
  const Fold& fold() const { return track_ ? track_->now() : fold_; }

  // A track copies its fold at every step, so it takes over only from the step that may be the last.
  void step(std::size_t rank, bool may_be_last) {
    if (rank == reported_) fold().add_open_findings(out_.updates);
    const BuildRuns& build = timeline_.builds()[rank];
    if (sightings_.empty() && !fold().is_due(build)) return;
    if (plan_.observe && !sightings_.empty()) plan_.observe(series_, build, fold());
    std::vector<FindingUpdate>& updates = rank >= reported_ ? out_.updates : ignored_;
    if (may_be_last) {
      if (!track_) track_.emplace(fold_);
      track_->advance(build, std::move(sightings_), thresholds_, updates, out_.checkpoints);
    } else {
      if (auto checkpoint = fold_.take_checkpoint()) out_.checkpoints.push_back(std::move(*checkpoint));
      fold_.step(build, sightings_, thresholds_, updates);
    }
    sightings_.clear();
    ignored_.clear();
  }

  void finish() {
    if (reported_ >= end_) fold().add_open_findings(out_.updates);
    out_.tracks.push_back(track_ ? std::move(*track_) : Track(fold_));
  }

  Id series_;
  Fold fold_;
  std::optional<Track> track_;
  const Timeline& timeline_;
  const TargetThresholds& thresholds_;
  const ReplayPlan& plan_;
  Replay& out_;
  std::size_t first_;
  std::size_t end_;
  std::size_t reported_;
  std::vector<Sighting> sightings_;
  std::vector<FindingUpdate> ignored_;
};

std::vector<Fold> starting_folds(db::Connection& db, const TargetMemory& memory, std::span<const Id> series,
                                 Timestamp from) {
  const Dictionary& dictionary = memory.dictionary;
  std::unordered_map<Id, Checkpoint> saved;
  for (Checkpoint& checkpoint : checkpoints_before(db, series, memory.timeline, from))
    saved[checkpoint.series] = std::move(checkpoint);
  std::vector<Fold> folds;
  folds.reserve(series.size());
  for (const Id id : series) {
    const auto found = saved.find(id);
    std::optional<Fold> loaded =
        found == saved.end() ? std::nullopt : Fold::load(dictionary.series(id), found->second);
    folds.push_back(loaded ? std::move(*loaded) : Fold(dictionary.series(id)));
  }
  return folds;
}

}  // namespace

Replay replay(db::Connection& db, const TargetMemory& memory, const TargetThresholds& thresholds,
              std::span<const Id> series, const ReplayPlan& plan) {
  const Timeline& timeline = memory.timeline;
  std::vector<Fold> folds = starting_folds(db, memory, series, plan.from);
  std::vector<Timestamp> since;
  since.reserve(folds.size());
  for (const Fold& fold : folds)
    since.push_back(fold.last_build() == 0 ? kBeforeAnyBuild : timeline.build(fold.last_build()).date);
  const Timestamp until = (plan.last != nullptr ? *plan.last : timeline.builds().back()).date + kNight;
  std::vector<std::vector<SeriesSighting>> sightings =
      read_sightings(db, memory.dictionary, timeline.runs(), series, since, until);

  Replay out;
  out.tracks.reserve(series.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    SeriesReplay one(series[i], std::move(folds[i]), timeline, thresholds, plan, out);
    if (const Series& own = memory.dictionary.series(series[i]); is_step_key(own.problem)) {
      one.fold_step_times(StepReader(db, own));
    } else {
      one.fold_results(std::move(sightings[i]));
    }
  }
  return out;
}

std::vector<std::vector<Id>> replay_batches(db::Connection& db, TargetMemory& memory,
                                            std::span<const Id> series, Timestamp from) {
  if (series.empty() || memory.timeline.builds().empty()) return {};
  memory.dictionary.load(db, series);
  const std::size_t steps = memory.timeline.count_from(from) + Fold::kStepsPerCheckpoint;
  const std::size_t size = std::max<std::size_t>(kStepsPerBatch / steps, 1);
  std::vector<std::vector<Id>> batches;
  std::vector<Id> batch;
  for (const Id id : series) {
    if (is_step_key(memory.dictionary.series(id).problem)) {
      batches.push_back({id});
      continue;
    }
    batch.push_back(id);
    if (batch.size() == size) batches.push_back(std::exchange(batch, {}));
  }
  if (!batch.empty()) batches.push_back(std::move(batch));
  return batches;
}

}  // namespace convwatch::server
