#pragma once

#include <functional>
#include <span>
#include <string>

#include "protocol/run.h"
#include "server/tracking/analysis_cache.h"
#include "server/tracking/verdict.h"

namespace convwatch::server {

struct Receipt {
  enum class Outcome {
    stored,
    repeated,  // the same document was stored before; verdict and findings are those of that time
    conflict,  // another document has the id
  };

  Outcome outcome = Outcome::stored;
  Verdict verdict = Verdict::pass;
  std::string findings;
};

// Gives the text of Receipt::findings, which is stored for repeats.
using FindingsWriter = std::function<std::string(std::span<const FindingRecord>)>;

// Stores and analyses a run in one transaction of its own, which is durable when this returns. Any number of
// threads and servers may do so at once; those of one target take turns.
Receipt ingest(db::Connection& db, AnalysisCache& cache, Run run, const FindingsWriter& write_findings);

}  // namespace convwatch::server
