#include "server/tracking/branch_judgement.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "server/detect/ruling.h"
#include "server/detect/step_series.h"
#include "server/explain/phrases.h"
#include "server/store/findings/run_findings.h"
#include "server/store/runs/base_store.h"
#include "server/store/runs/evidence.h"
#include "server/store/runs/suite_layers.h"
#include "server/store/runs/timeline_store.h"
#include "server/tracking/reanalysis.h"
#include "server/tracking/replay.h"

namespace convwatch::server {
namespace {

// A branch that is just as slow as its base is suspected to be may have got that from the base, and no number
// of its own runs can tell.
bool bears_out(const Finding& found, const Finding& suspicion) {
  constexpr double kAnotherCard = 1.2;
  if (found.kind != suspicion.kind || found.fixed_at || !found.ratio || !suspicion.ratio) return false;
  if (solver_changed(suspicion.after.solver, found.after.solver)) return false;
  const double apart = std::abs(std::log(*found.ratio / *suspicion.ratio));
  return apart < std::min(std::log(kAnotherCard), std::abs(std::log(*suspicion.ratio)) / 2);
}

// A branch is judged against the level from before such a speedup, so it can undo one and pass. Small ones
// are mostly noise.
bool lacks_gain(std::span<const Sighting> sightings, const Finding& suspicion) {
  constexpr double kLeastGain = 1.15;
  const double before = suspicion.before.time_ms.value_or(0);
  const double after = suspicion.after.time_ms.value_or(0);
  if (suspicion.kind != FindingKind::speedup || before < kLeastGain * after || sightings.empty())
    return false;
  return std::ranges::all_of(sightings, [&](const Sighting& sighting) {
    const Observation& seen = sighting.observation;
    return seen.status == Status::ok && seen.time_ms > std::sqrt(before * after);
  });
}

// One build of a branch, as the next after its base.
class BranchBuild {
 public:
  BranchBuild(TargetSession& session, const RunRecord& run, const BuildRuns* base, const FindingWriter& write,
              BaselineTimes* times)
      : session_(session),
        db_(session.db()),
        memory_(session.memory()),
        run_(run),
        base_(base),
        write_(write),
        baseline_(memory_.timeline, times) {
    build_.id = without_run_.id = run.build_id;
    build_.label = run.build.label;
    build_.date = run.placed;
    for (const RunStamp& stamp : branch_runs(db_, run.build_id)) {
      runs_.emplace(stamp.id, stamp);
      build_.add(stamp);
      if (stamp.id != run.id) without_run_.add(stamp);
      build_.date = std::min(build_.date, stamp.placed);
    }
  }

  BranchAnalysis judge() {
    const RunStamp stamp{
        .suite = run_.suite_id, .partial = run_.partial, .results = run_.result_count, .shard = run_.shard};
    own_series_ = series_of_runs(db_, std::array{run_.id});
    std::vector<Id> series = own_series_;
    if (has_step_time(stamp))
      series.push_back(memory_.dictionary.intern_step(db_, stamp.suite).results.front().series);
    if (base_ != nullptr)
      series = merged(std::move(series), series_due(session_, stamp, memory_.timeline.rank(base_->id) + 1));
    memory_.dictionary.load(db_, series);
    for (const std::vector<Id>& batch : batches(series)) judge(batch);
    analysis_.baseline = baseline_.result();
    return std::move(analysis_);
  }

 private:
  std::vector<std::vector<Id>> batches(const std::vector<Id>& series) {
    if (base_ == nullptr) return {series};
    return replay_batches(db_, memory_, series, memory_.timeline.builds().back().date);
  }

  void judge(const std::vector<Id>& series) {
    std::vector<Fold> folds = folds_at_base(series);
    const std::vector<Timestamp> since(series.size(), build_.date);
    auto sightings = read_sightings(db_, memory_.dictionary, runs_, series, since, build_.date + 2 * kNight);
    std::multimap<std::pair<Id, FindingKind>, std::int64_t> old_ids;
    for (const BranchFinding& old : take_branch_findings(db_, build_.id, series))
      old_ids.emplace(std::pair(old.series, old.kind), old.id);

    std::vector<BranchFinding> rows;
    for (std::size_t i = 0; i < series.size(); ++i) {
      const bool is_own = std::ranges::binary_search(own_series_, series[i]);
      const Sighting* own = own_sighting(sightings[i]);
      if (is_own) baseline_.add(series[i], folds[i], own != nullptr ? own->observation.device : 0);
      std::vector<FindingUpdate> updates = changes(folds[i], series[i], build_, sightings[i]);
      if (own != nullptr && updates.empty()) note_strange_card(folds[i], series[i], *own);
      const auto old = old_ids.lower_bound({series[i], FindingKind{}});
      if (old != old_ids.end() && old->first.first == series[i] && !run_.excluded)
        add_withdrawn(updates, changes(folds[i], series[i], without_run_, sightings[i]));
      for (FindingUpdate& update : updates) {
        const auto same = old_ids.extract({update.series, update.finding.kind});
        const Id layer = update.layer;
        FindingRecord found = record(std::move(update), same ? same.mapped() : ids_.next());
        const FindingKind kind = found.finding.kind;
        rows.push_back(
            {found.id, found.series, layer, kind, found.state, found.finding.confidence(), write_(found)});
        // The last shard has the whole suite judged, but does not answer for the others' results.
        if (is_own || kind == FindingKind::missing || kind == FindingKind::broad_slowdown)
          analysis_.findings.push_back(std::move(found));
      }
    }
    insert_branch_findings(db_, build_.id, rows);
  }

  void note_strange_card(const Fold& fold, Id series, const Sighting& own) {
    const Observation& seen = own.observation;
    if (seen.status != Status::ok || fold.knows_card(seen.device)) return;
    const std::optional<double> level = fold.level_ms(seen.device);
    if (!level) return;
    const TargetThresholds& all = session_.thresholds();
    const Thresholds thresholds =
        thresholds_for(all.overrides, all.target, own.layer->name, memory_.dictionary.series(series).problem);
    if (seen.time_ms > *level * (1 + thresholds.min_change)) ++analysis_.slower_on_strange_card;
  }

  const Sighting* own_sighting(const std::vector<SeriesSighting>& sightings) const {
    const auto own = std::ranges::find(sightings, run_.id, &SeriesSighting::run);
    return own == sightings.end() ? nullptr : &own->sighting;
  }

  std::vector<Fold> folds_at_base(const std::vector<Id>& series) {
    const auto known = [&](Id id) -> const Fold* {
      const auto track = memory_.tracks.find(id);
      if (track == memory_.tracks.end()) return nullptr;
      for (const Fold* fold : {&track->second.now(), &track->second.before()}) {
        const Id last = fold->last_build();
        if (last == 0 || memory_.timeline.rank(last) <= memory_.timeline.rank(base_->id)) return fold;
      }
      return nullptr;
    };
    std::vector<Id> unknown;
    if (base_ != nullptr)
      std::ranges::copy_if(series, std::back_inserter(unknown), [&](Id id) { return !known(id); });
    Replay replayed;
    if (!unknown.empty())
      replayed = replay(db_, memory_, session_.thresholds(), unknown, {.from = base_->date, .last = base_});
    std::vector<Fold> folds;
    folds.reserve(series.size());
    auto next = replayed.tracks.begin();
    for (const Id id : series) {
      if (base_ == nullptr) {
        folds.emplace_back(memory_.dictionary.series(id));
      } else {
        const Fold* fold = known(id);
        folds.push_back(fold != nullptr ? *fold : (next++)->now());
      }
    }
    return folds;
  }

  // What began before the base is not the branch's doing, unless the branch fixes it or makes it worse.
  std::vector<FindingUpdate> changes(Fold fold, Id id, const BuildRuns& build,
                                     const std::vector<SeriesSighting>& seen) {
    std::vector<Sighting> sightings;
    sightings.reserve(seen.size());
    for (const SeriesSighting& one : seen) {
      if (std::ranges::count(build.runs, one.run) > 0) sightings.push_back(one.sighting);
    }
    if (const Series& series = memory_.dictionary.series(id); is_step_key(series.problem))
      sightings = StepReader(db_, series).read(build, runs_);
    const std::optional<Finding> suspicion = fold.drop_suspicion();
    if (suspicion && &build == &build_ && lacks_gain(sightings, *suspicion)) {
      const std::string& problem = memory_.dictionary.series(id).problem;
      analysis_.lost_gains.push_back(phrase::layer(sightings.front().layer->name, problem));
    }
    std::vector<FindingUpdate> at_base;
    fold.add_open_findings(at_base);
    std::vector<FindingUpdate> updates;
    fold.step(build, sightings, session_.thresholds(), updates);
    std::erase_if(updates, [&](const FindingUpdate& update) {
      const Finding& is = update.finding;
      if (is.first_bad == build_.id || is.fixed_at) return false;
      return std::ranges::none_of(at_base, [&](const FindingUpdate& was) {
        return was.finding.kind == is.kind && was.finding.first_bad == is.first_bad &&
               is_worse(is.kind, view_of(was.finding).reading, view_of(is).reading);
      });
    });
    for (FindingUpdate& update : updates) {
      if (suspicion && bears_out(update.finding, *suspicion)) update.finding.confirmed_at.reset();
    }
    return updates;
  }

  // A regression that the run has shown never to have been one counts as fixed.
  void add_withdrawn(std::vector<FindingUpdate>& updates, std::vector<FindingUpdate> earlier) const {
    for (FindingUpdate& was : earlier) {
      const auto is_same = [&](const FindingUpdate& is) { return is.finding.kind == was.finding.kind; };
      if (!is_regression(was.finding.kind) || was.finding.fixed_at || std::ranges::any_of(updates, is_same))
        continue;
      was.finding.fixed_at = build_.id;
      updates.push_back(std::move(was));
    }
  }

  const BuildKey& build(BuildId id) const { return id == build_.id ? build_ : memory_.timeline.build(id); }

  FindingRecord record(FindingUpdate update, std::int64_t id) const {
    const Series& series = memory_.dictionary.series(update.series);
    const LayerUse& layer = series.layer(update.layer);
    FindingRecord record{.id = id,
                         .target = run_.target,
                         .branch = run_.branch,
                         .series = series.id,
                         .problem = series.problem,
                         .layer = layer.name,
                         .count = layer.count,
                         .state = update.finding.fixed_at ? FindingState::fixed : FindingState::open,
                         .finding = std::move(update.finding)};
    const Finding& finding = record.finding;
    if (finding.last_good) record.last_good = build(*finding.last_good).label;
    if (finding.now_since) record.now_since = build(*finding.now_since).label;
    record.first_bad = build(finding.first_bad).label;
    record.first_bad_date = build(finding.first_bad).date;
    return record;
  }

  TargetSession& session_;
  db::Connection& db_;
  TargetMemory& memory_;
  const RunRecord& run_;
  const BuildRuns* base_;
  const FindingWriter& write_;
  BaselineTally baseline_;
  BuildRuns build_;
  BuildRuns without_run_;
  RunStamps runs_;
  std::vector<Id> own_series_;
  IdSource ids_{db_, "findings"};
  BranchAnalysis analysis_;
};

}  // namespace

BranchAnalysis judge_on_branch(TargetSession& session, const RunRecord& run, const FindingWriter& write,
                               BaselineTimes* times) {
  Base base = find_base(session.db(), run);
  save_base(session.db(), run.id, base.id());
  if (base.build) session.enter(base.build->branch);
  const BuildRuns* build = base.build ? &session.memory().timeline.build(base.build->id) : nullptr;
  BranchAnalysis analysis = BranchBuild(session, run, build, write, times).judge();
  analysis.base = std::move(base);
  return analysis;
}

}  // namespace convwatch::server
