#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/comparison.h"
#include "server/store/runs/run_store.h"

// What the two sides of a comparison hold.
namespace convwatch::server {

// Runs by the name of their suite. A suite's runs, such as shards and reruns, are of one build.
using Side = std::map<std::string, std::vector<RunRecord>>;

// The run that stands for several: the newest, and complete if one is.
const RunRecord& shown_run(const std::vector<RunRecord>& runs);

struct SideFilter {
  std::string target;
  std::optional<std::string> branch;
  std::optional<std::string> suite;
  std::optional<std::string> label;
};

// With a label, its newest build: on the branch or, if none is named, on the default one or else on any.
// Without, each suite that is not retired in its newest build. Empty if there is none.
Side find_side(db::Connection& db, const SideFilter& filter);

// What each suite of `head` was judged against.
Side baseline_side(db::Connection& db, const Side& head);

struct SuitePair {
  std::string suite;
  const RunRecord* base = nullptr;  // null where the side lacks the suite
  const RunRecord* head = nullptr;
  std::vector<Shard> base_lacks;  // of a set that is not complete
  std::vector<Shard> head_lacks;
};

// Points into the sides.
struct PairedSides {
  std::vector<SuitePair> suites;  // by name
  std::vector<ResultSummary> base;
  std::vector<ResultSummary> head;
};

// Each suite of the head is held against the base's suite of that name or, failing that, against the same
// problems in its other suites. A suite that only the base has gives no results.
PairedSides pair_sides(db::Connection& db, const Side& base, const Side& head);

}  // namespace convwatch::server
