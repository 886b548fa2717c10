#pragma once

#include "protocol/run.h"
#include "server/store/runs/run_writer.h"
#include "server/tracking/branch_judgement.h"

namespace convwatch::server {

struct Receipt {
  enum class Outcome {
    stored,
    repeated,  // the same document was stored before, and the answer is that of the time
    conflict,  // another document has the id
  };

  Outcome outcome = Outcome::stored;
  Answer answer;
};

// Whether the answer gives the baseline of each result.
enum class WithTimes { no, yes };

// Stores and analyses a run in one transaction of its own, which is durable when this returns. Any number of
// threads and servers may do so at once. It uses the run up, unless it throws Busy.
Receipt ingest(db::Connection& db, MemoryCache& cache, Run& run, const FindingWriter& write,
               WithTimes with_times = WithTimes::no);

// Takes a run out of history and analysis, or puts it back, in a transaction of its own. The pull requests
// that rest on it are judged again later, by remove_deleted(). Throws Busy.
void exclude_run(db::Connection& db, MemoryCache& cache, const RunRecord& run, bool excluded,
                 const FindingWriter& write);

// The same in the caller's.
void set_exclusion(TargetSession& session, Id id, bool excluded, const FindingWriter& write);

}  // namespace convwatch::server
