#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/client/answers.h"
#include "agent/client/http.h"
#include "protocol/fields/shard.h"

// The server's views that `report` is made from. All throw ServerError.
namespace convwatch::agent {

// Over all of a suite's runs in one build.
struct BuiltSuite {
  std::string suite;
  StepTime step;
  bool complete = false;
  std::size_t failed = 0;  // problems that its step time leaves out
  Verdict verdict = Verdict::pass;
  std::size_t standing = 0;
  std::string run;  // the id of one of them
};

struct ListedBuild {
  std::string label;
  Timestamp date;
  std::vector<BuiltSuite> suites;
};

struct ListedRun {
  std::string id;
  std::string suite;
  Build build;
  bool partial = false;
  std::optional<Shard> shard;
  std::size_t correct = 0;  // results
  std::size_t faults = 0;
  std::size_t wrong_or_crashed = 0;  // of those
  Baseline baseline;
  bool base_unknown = false;
};

struct ListedFinding {
  std::int64_t id = 0;
  std::string kind;
  std::string problem;
  std::string layer;
  bool regression = true;  // or only information
  bool fixed = false;
  bool confirmed = false;
  std::optional<ResultSummary> before;  // only status, time and solver
  std::optional<ResultSummary> after;
};

struct ListedIncident : Incident {
  std::int64_t id = 0;
  std::vector<std::int64_t> twins;  // of one cause, on other targets
  std::string target;
  std::string branch;
  double cost_ms = 0;  // once it is over, what it had cost
  bool confirmed = false;
  Timestamp began;
  std::string first_bad;  // a build's label; empty for a late nightly
  std::optional<Timestamp> fixed;
  std::string ticket;

  // One that was accepted keeps that state when it is fixed.
  bool is_over() const { return state == "fixed" || (state == "accepted" && fixed); }
  bool stands() const { return state == "open" || state == "acknowledged"; }
};

// A suite that has nightlies.
struct NightlySuite {
  std::string suite;
  bool retired = false;
  Timestamp last;
};

namespace api {

// Newest first: those of the nightlies from a date on, and the one before them.
std::vector<ListedBuild> builds_since(const Http& server, const std::string& target, Timestamp since);

// The few newest of a branch that have this label.
std::vector<ListedBuild> builds_labelled(const Http& server, const std::string& target,
                                         const std::string& branch, const std::string& label);

// Newest first, and not excluded. They cover many builds, but not all of a long history.
std::vector<ListedRun> recent_runs(const Http& server, const std::string& target, const std::string& branch);

std::vector<ListedFinding> findings_of(const Http& server, const std::string& run);

// The costliest first.
std::vector<ListedIncident> incidents_of(const Http& server, const std::string& target);

std::vector<NightlySuite> nightly_suites(const Http& server, const std::string& target);

}  // namespace api
}  // namespace convwatch::agent
