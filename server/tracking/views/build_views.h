#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/store/views/build_store.h"
#include "server/store/views/overview_store.h"

namespace convwatch::server {

// A suite in one build, over all its runs there.
struct SuiteView {
  std::string suite;
  double step_ms = 0;
  std::optional<double> change;  // see StepTime::change_from()
  // It has a complete run or set of shards or, without shards, all the problems that it had before.
  bool complete = false;
  std::vector<Shard> missing_shards;
  std::size_t failed = 0;
  Verdict verdict = Verdict::pass;
  std::size_t standing = 0;
  std::string run;  // the id of the one that stands for them: the newest, and complete if one is
};

struct BuildView : BuildKey {
  Verdict verdict = Verdict::pass;
  std::size_t standing = 0;       // each problem counts once
  std::vector<SuiteView> suites;  // by name
};

std::vector<BuildView> view_builds(db::Connection& db, const std::vector<BuildKey>& builds);

// A suite in its newest build on a branch. `standing` also covers its newest complete run, so that a later
// run of a few layers hides nothing.
struct HeadView : SuiteView {
  std::string target;
  std::string label;
  Timestamp date;       // of its newest run, in history
  Timestamp received;   // the same run's
  bool faulty = false;  // one of those runs has a result that is neither ok nor skipped
};

// In the order of the heads.
std::vector<HeadView> view_heads(db::Connection& db, const std::vector<SuiteHead>& heads);

}  // namespace convwatch::server
