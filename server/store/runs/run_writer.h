#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/run.h"
#include "server/detect/builds/timeline.h"
#include "server/detect/verdict.h"
#include "server/store/ids.h"

namespace convwatch::server {

// Stores all of a run but its results, at the stamp's place. Nothing if its id is taken.
std::optional<Id> insert_run(db::Connection& db, Id target, const Run& run, const RunStamp& stamp,
                             bool tracked);

// The answer to a run's POST, which a repeat gets again.
struct Answer {
  Verdict verdict = Verdict::pass;
  std::string findings = "[]";  // JSON
  std::int64_t findings_left_out = 0;
  std::optional<std::int32_t> standing;  // nothing, like the rest, for a run that an older release answered
  RunBaseline baseline;
  std::vector<std::string> warnings;
  bool tracked = true;              // as the run is now
  bool base_unknown = false;        // so the baseline is a guess
  std::vector<double> baseline_ms;  // of each result, 0 for none; empty unless it was asked for
};

void save_answer(db::Connection& db, Id run, const Answer& answer);
Answer read_answer(db::Connection& db, Id run);

// False if it already was.
bool set_excluded(db::Connection& db, Id run, bool excluded);

}  // namespace convwatch::server
