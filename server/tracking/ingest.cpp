#include "server/tracking/ingest.h"

#include <algorithm>

#include "server/detect/builds/placement.h"
#include "server/detect/step_series.h"
#include "server/explain/warnings.h"
#include "server/store/admin/run_removal.h"
#include "server/store/admin/target_removal.h"
#include "server/store/columns.h"
#include "server/store/findings/run_findings.h"
#include "server/store/incidents/late_store.h"
#include "server/store/runs/base_store.h"
#include "server/store/runs/result_writer.h"
#include "server/store/runs/same_document.h"
#include "server/store/runs/timeline_store.h"
#include "server/store/targets/histories.h"
#include "server/support/busy.h"
#include "server/tracking/history_judgement.h"
#include "server/tracking/incidents/settle.h"
#include "server/tracking/placing.h"
#include "server/tracking/reanalysis.h"
#include "server/tracking/tracked_branches.h"
#include "server/tracking/views/assessment.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kMostFindingsTold = 10'000;

// The life of one POST; docs/architecture.md tells it.
class Ingestion {
 public:
  Ingestion(TargetSession& session, Run& run, const FindingWriter& write, WithTimes with_times)
      : session_(session),
        db_(session.db()),
        run_(run),
        write_(write),
        tracked_(is_tracked(session.target().tracked_branches, run.branch)),
        wanted_times_(with_times == WithTimes::yes ? &times_ : nullptr) {}

  // Nothing if the id is taken, and then the run is left as it is.
  std::optional<Answer> run() {
    take_on_backlog(session_);
    if (tracked_) session_.enter(run_.branch);
    if (!session_.line().is_main()) add_history(db_, session_.line());
    intern();
    if (tracked_) catch_up_first();
    place();
    const std::optional<Id> id = insert_run(db_, session_.target().id, run_, new_.stamp, tracked_);
    if (!id) return std::nullopt;
    new_.members.run = new_.stamp.id = *id;
    write_results(db_, new_.stamp, run_, interned_, [&] {
      if (tracked_) new_.sightings = sightings_of(run_, new_.stamp, interned_, step_.layer, step_.series);
    });
    run_.results = std::vector<Result>();  // a large run and its analysis need not be in memory together
    interned_ = {};

    record_ = runs_with_ids(db_, {*id}).front();
    tracked_ ? judge_tracked() : judge_branch();
    conclude();
    save_answer(db_, *id, answer_);
    return std::move(answer_);
  }

 private:
  void intern() {
    Dictionary& dictionary = session_.memory().dictionary;
    RunStamp& stamp = new_.stamp;
    stamp = {.suite = dictionary.intern_suite(db_, run_.suite),
             .date = credible_date(run_.build.date, session_.target().now),
             .partial = run_.partial,
             .has_candidates =
                 std::ranges::any_of(run_.results, [](const Result& r) { return !r.candidates.empty(); }),
             .device = device_tag(value_in(run_.environment, "device_id")),
             .results = static_cast<std::int32_t>(run_.results.size()),
             .shard = shard_of(run_)};
    interned_ = dictionary.intern(db_, stamp.suite, run_.results);
    for (const InternedResults::Entry& entry : interned_.results) {
      new_.members.series.push_back(entry.series);
      new_.members.layers.push_back(entry.layer->id);
    }
    if (wanted_times_ != nullptr) series_by_position_ = new_.members.series;
    std::ranges::sort(new_.members.series);
    series_ = new_.members.series;
    new_.new_series = interned_.new_series;
    if (has_step_time(stamp)) {
      const InternedResults step = dictionary.intern_step(db_, stamp.suite);
      step_ = step.results.front();
      series_.push_back(step_.series);
      if (stamp.shard) new_.step_of_set = step_.series;
      new_.new_series.insert(new_.new_series.end(), step.new_series.begin(), step.new_series.end());
    }
    std::ranges::sort(new_.new_series);
  }

  // Reanalysis that is owed sends no news, so what the run will need of it is done without the run. A series
  // whose track is at hand can go on from that meanwhile, and a backfill can wait its turn.
  void catch_up_first() {
    const TargetMemory& memory = session_.memory();
    const BuildRuns* newest = memory.timeline.last_before(memory.timeline.builds().size());
    if (newest == nullptr || new_.stamp.date < newest->date - 2 * kNight) return;
    std::vector<Id> series =
        merged(series_, series_due(session_, new_.stamp, memory.timeline.builds().size()));
    if (new_.stamp.date >= newest->date)
      std::erase_if(series, [&](Id id) { return memory.tracks.contains(id); });
    catch_up(session_, series);
  }

  void place() {
    RunStamp& stamp = new_.stamp;
    if (tracked_) {
      new_.disturbed = place_new_run(session_, stamp, run_.build.label);
      return;
    }
    stamp.placed = stamp.date;
    stamp.build = find_or_add_branch_build(db_, session_.target().id, run_, stamp).id;
  }

  void judge_tracked() {
    if (const Timeline& before = session_.memory().timeline;
        session_.line().is_main() && before.last_before(before.builds().size()) == nullptr)
      circumstances_.former_default = default_branch();
    const RunAnalysis analysis = judge_in_history(session_, std::move(new_), wanted_times_);
    settle(session_, Announce::all);
    answer_.baseline = analysis.baseline;
    circumstances_.deferred = analysis.deferred;
    const Timeline& timeline = session_.memory().timeline;
    if (!session_.line().is_main() && timeline.build(record_.build_id).date <= timeline.start())
      circumstances_.base = find_fork(db_, session_.line());

    std::vector<std::int64_t> ids = news_of_run(db_, record_);
    leave_out_beyond_limit(ids);
    std::ranges::sort(ids);
    findings_ = findings_with_ids(db_, ids);
    for (FindingRecord& withdrawn : session_.ledger().withdrawn) {
      withdrawn.state = FindingState::fixed;
      findings_.push_back(std::move(withdrawn));
    }
    pass_on_to_later_branches(session_, analysis.from);
    std::string& former = circumstances_.former_default;
    if (!former.empty() && former == default_branch()) former.clear();
  }

  std::string default_branch() const {
    return find_line(db_, session_.target().name, std::nullopt).value_or(Line{}).branch;
  }

  void judge_branch() {
    BranchAnalysis analysis = judge_on_branch(session_, record_, write_, wanted_times_);
    answer_.baseline = analysis.baseline;
    circumstances_.base = std::move(analysis.base);
    circumstances_.lost_gains = std::move(analysis.lost_gains);
    circumstances_.slower_on_strange_card = analysis.slower_on_strange_card;
    findings_ = std::move(analysis.findings);
    if (findings_.size() <= kMostFindingsTold) return;
    std::ranges::stable_sort(findings_, std::greater(), [](const FindingRecord& f) {
      return std::pair(is_regression(f.finding.kind) && !f.finding.fixed_at,
                       f.finding.confirmed_at.has_value());
    });
    leave_out_beyond_limit(findings_);
  }

  template <class T>
  void leave_out_beyond_limit(std::vector<T>& items) {
    if (items.size() <= kMostFindingsTold) return;
    answer_.findings_left_out = static_cast<std::int64_t>(items.size() - kMostFindingsTold);
    items.resize(kMostFindingsTold);
  }

  void conclude() {
    save_baseline(db_, record_.id, answer_.baseline);
    const AssessedRun assessed = std::move(assess(db_, {record_}, series_).front());
    answer_.verdict = assessed.verdict;
    answer_.tracked = circumstances_.tracked = tracked_;
    answer_.base_unknown = circumstances_.base.doubt != BaseDoubt::none;
    answer_.standing = static_cast<std::int32_t>(assessed.standing.size());
    for (const Id series : series_by_position_) answer_.baseline_ms.push_back(times_[series]);
    answer_.findings = "[";
    for (const FindingRecord& finding : findings_)
      answer_.findings.append(answer_.findings.size() > 1 ? "," : "").append(write_(finding));
    answer_.findings += ']';

    circumstances_.results = record_.result_count;
    circumstances_.baseline = answer_.baseline;
    circumstances_.from_the_future = credible_date(run_.build.date, record_.received) != run_.build.date;
    if (answer_.verdict == Verdict::pass && assessed.standing.empty()) {
      for (const Status status : {Status::wrong, Status::crashed})
        circumstances_.excused_faults += record_.status_counts.at(static_cast<std::size_t>(status));
    }
    if (session_.target().name != run_.target) circumstances_.renamed_to = session_.target().name;
    circumstances_.suite_is_late = shard_of(run_) && is_part_of_late_suite(db_, record_.id);
    circumstances_.retest = record_.retest;
    circumstances_.base_branch_tracked =
        answer_.base_unknown && is_tracked(session_.target().tracked_branches, ancestry_of(run_).branch);
    circumstances_.findings_left_out = answer_.findings_left_out;
    answer_.warnings = warnings_for(run_, circumstances_);
  }

  TargetSession& session_;
  db::Connection& db_;
  Run& run_;
  const FindingWriter& write_;
  bool tracked_;
  BaselineTimes times_;
  BaselineTimes* wanted_times_;
  std::vector<Id> series_by_position_;
  InternedResults interned_;
  InternedResults::Entry step_;
  std::vector<Id> series_;  // with the step time's
  NewRun new_;
  RunRecord record_;
  std::vector<FindingRecord> findings_;
  RunCircumstances circumstances_;
  Answer answer_;
};

// While a run was excluded, its pull requests may have fallen back on the build before, or on none.
void owe_judgement_of_branches(TargetSession& session, const RunRecord& run) {
  owe_judgement(session.db(), run.build_id);
  if (run.excluded) return;
  const Timeline& timeline = session.memory().timeline;
  if (const BuildRuns* before = timeline.last_before(timeline.rank(run.build_id))) {
    owe_judgement(session.db(), before->id);
  } else {
    owe_judgement_without_base(session.db(), run.target_id, run.placed);
  }
}

std::optional<Answer> store(db::Connection& db, MemoryCache& cache, Run& run, const FindingWriter& write,
                            WithTimes with_times) {
  TargetSession session(db, cache, run.target);
  // Looking first spares the target's memory, which a rollback would cost.
  if (find_run(db, run.id)) return std::nullopt;
  std::optional<Answer> answer = Ingestion(session, run, write, with_times).run();
  if (answer) session.commit();
  return answer;
}

}  // namespace

Receipt ingest(db::Connection& db, MemoryCache& cache, Run& run, const FindingWriter& write,
               WithTimes with_times) {
  if (std::optional<Answer> answer = store(db, cache, run, write, with_times))
    return {.answer = std::move(*answer)};
  const std::optional<RunRecord> found = find_run(db, run.id);
  if (!found) {
    release_run_id(db, run.id);
    throw Busy("the run's id was that of a deleted one");
  }
  const RunRecord& stored = *found;
  if (!same_document(db, stored, std::move(run))) return {.outcome = Receipt::Outcome::conflict};
  Answer answer = read_answer(db, stored.id);
  if (!answer.standing) {
    const AssessedRun assessed = assess(db, stored);
    answer.standing = static_cast<std::int32_t>(assessed.standing.size());
    answer.baseline = *assessed.baseline;
  }
  return {Receipt::Outcome::repeated, std::move(answer)};
}

void set_exclusion(TargetSession& session, Id id, bool excluded, const FindingWriter& write) {
  db::Connection& db = session.db();
  take_on_backlog(session);
  if (set_excluded(db, id, excluded)) {
    const RunRecord run = runs_with_ids(db, {id}).front();  // its branch may have been tracked meanwhile
    if (run.tracked) {
      session.enter(run.branch);
      const Timestamp from = judge_exclusion(session, run.id);
      owe_judgement_of_branches(session, run);
      settle(session, Announce::all);
      pass_on_to_later_branches(session, from);
    } else {
      save_baseline(session.db(), run.id, judge_on_branch(session, run, write, nullptr).baseline);
    }
  }
}

void exclude_run(db::Connection& db, MemoryCache& cache, const RunRecord& run, bool excluded,
                 const FindingWriter& write) {
  TargetSession session(db, cache, run.target_id);
  set_exclusion(session, run.id, excluded, write);
  session.commit();
}

}  // namespace convwatch::server
