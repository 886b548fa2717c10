#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "protocol/enum_names.h"
#include "protocol/timestamp.h"

// The run document; docs/run-document.md describes its JSON. An empty string is an absent field.
namespace convwatch {

inline constexpr int kRunFormat = 1;
inline constexpr std::string_view kMainBranch = "main";

enum class Status { ok, wrong, unsupported, out_of_memory, crashed, timeout, error };
enum class Metric { rel_l2, miopen_rms };
enum class CheckMethod { full, sampled };

constexpr auto names_of(Status) {
  return std::array{"ok", "wrong", "unsupported", "out_of_memory", "crashed", "timeout", "error"};
}
constexpr auto names_of(Metric) {
  return std::array{"rel_l2", "miopen_rms"};
}
constexpr auto names_of(CheckMethod) {
  return std::array{"full", "sampled"};
}

using StringMap = std::map<std::string, std::string>;

// Fields that this release does not know, as (name, compact JSON) in document order. They are written back.
using UnknownFields = std::vector<std::pair<std::string, std::string>>;

struct Solver {
  std::string id;  // empty where the solver is not known
  std::string name;
  std::string config;  // tuning knobs

  bool operator==(const Solver&) const = default;
};

struct NumericalError {
  Metric metric = Metric::rel_l2;
  double value = 0;  // infinity, null in JSON, where the output held NaN or infinity

  bool operator==(const NumericalError&) const = default;
};

// Which comparison with the reference ran.
struct Check {
  CheckMethod method = CheckMethod::full;
  double share = 1;  // of the output elements, compared with the reference
  double worst = 0;  // the largest error of an element over its tolerance; may be infinity

  bool operator==(const Check&) const = default;
};

// How a wrong output is wrong.
struct Diagnosis {
  double bad_share = 0;  // of the compared elements
  std::optional<std::int64_t> first_bad_index;
  std::string boundary;  // the 32-bit limit at which the first bad element lies, such as "2^31 elements"
  std::int64_t unwritten = 0;
  std::int64_t guard_bytes = 0;  // overwritten outside the output
  std::optional<double> scale;   // best-fit output over reference

  bool operator==(const Diagnosis&) const = default;
};

// One solver's attempt at one problem.
struct Measurement {
  Status status = Status::ok;
  Solver solver;
  std::vector<double> time_ms;  // raw samples, each positive; at least one where the status is ok
  std::optional<NumericalError> error;
  std::string detail;  // the cause of a failure, or the diagnosis in words

  bool operator==(const Measurement&) const = default;
};

// The library's pick for one problem, and what is known about it.
struct Result : Measurement {
  std::string problem;  // a key; each appears once in a run
  std::string layer;
  std::int64_t count = 1;
  std::optional<Check> check;
  std::optional<Diagnosis> diagnosis;
  std::string reproduce;                // a shell command
  StringMap conditions;                 // what may have disturbed the timing: throttling, other users
  std::vector<Measurement> candidates;  // the other solvers
  UnknownFields unknown;

  bool operator==(const Result&) const = default;
};

struct Build {
  std::string label;
  Timestamp date;
  std::string commit;
  std::string repository;  // http(s) address, for commit-range links
  std::string base;        // on a branch: the label or commit of the main build that it started from

  bool operator==(const Build&) const = default;
};

struct Run {
  std::string id;
  std::string target;
  std::string suite;
  std::string branch{kMainBranch};
  bool partial = false;
  Build build;
  StringMap environment;
  std::vector<Result> results;
  UnknownFields unknown;

  bool operator==(const Run&) const = default;
};

// The most that a run document may hold.
namespace run_limits {
inline constexpr std::size_t kResults = 500'000;
inline constexpr std::size_t kSamples = 10'000;  // of one measurement
inline constexpr std::size_t kTotalSamples = 20'000'000;
inline constexpr std::size_t kCandidates = 1'000;  // of one result
inline constexpr std::size_t kTotalCandidates = 2'000'000;
inline constexpr std::size_t kMapEntries = 1'000;  // of the environment, conditions or unknown fields
inline constexpr std::size_t kTotalMapEntries = 2'000'000;
inline constexpr std::size_t kNameBytes = 512;
inline constexpr std::size_t kTextBytes = 16'384;  // details, commands and map values
inline constexpr std::size_t kDepth = 32;
inline constexpr std::size_t kTokens = 100'000'000;  // values, names and punctuation
}  // namespace run_limits

// A random UUID.
std::string new_run_id();

}  // namespace convwatch
