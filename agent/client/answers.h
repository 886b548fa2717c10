#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/comparison.h"
#include "protocol/step_key.h"

// What the agent uses of the server's answers.
namespace convwatch::agent {

enum class Verdict { pass, suspect, fail };

constexpr auto names_of(Verdict) {
  return std::array{"pass", "suspect", "fail"};
}

struct Finding {
  std::optional<std::int64_t> id;
  std::optional<std::int64_t> incident;
  std::string kind;  // text, since a newer server may know more kinds
  std::string problem;
  std::string summary;
  std::string branch{kMainBranch};
  std::string first_bad;   // a build's label
  bool regression = true;  // or only information
  bool open = true;        // neither fixed nor dismissed
  bool confirmed = false;
  bool late = false;  // news of an earlier run, which had waited in the spool
  double ratio = 1;
  std::string left_solver;  // the id of the one before, if it has another now

  bool is_alarm() const { return regression && open && confirmed; }
  bool is_suspect() const { return regression && open && !confirmed; }
};

struct Baseline {
  std::string build;  // empty if there is none
  std::size_t compared = 0;
  std::size_t results = 0;
  std::string branch{kMainBranch};  // of the build
};

// How far a verdict goes. The first release of the server says none of this.
struct Caveats {
  std::vector<std::string> warnings;
  std::size_t standing = 0;  // problems with a confirmed regression that is open or acknowledged
  std::optional<Baseline> baseline;
  std::size_t findings_left_out = 0;
  std::string findings_url;
  bool base_unknown = false;  // the run names a base that was never measured, so the baseline is a guess
  bool tracked = true;        // the run joins its branch's history; otherwise it is held against a base
  std::vector<std::optional<double>> baseline_ms;  // of the run's first results: all of them, or none
};

struct Receipt {
  std::string url;  // absolute
  Caveats caveats;
  Verdict verdict = Verdict::pass;
  std::vector<Finding> findings;
  std::optional<std::string> renamed_to;  // the target's name, if the run has a former one
};

struct Incident {
  std::string state;
  std::string summary;
  std::string url;                  // absolute
  std::vector<std::string> suites;  // none from the first release of the server
};

struct StepTime {
  double ms = 0;
  std::optional<double> change;  // from the build before: 0.03 for 3% slower
};

// A suite in one build.
struct SuiteStep {
  std::string suite;
  std::string run;  // the id of one of its runs
  StepTime step;
};

struct HistoryPoint {
  std::string build;
  std::string date;
  ResultSummary reading;
};

// One side of a comparison.
struct ComparedRun {
  std::string name;
  StringMap environment;
  std::vector<ResultSummary> results;
  std::vector<std::string> own_suites;  // which the other side lacks
  std::set<std::string> missing_shards;
};

}  // namespace convwatch::agent
