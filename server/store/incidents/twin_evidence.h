#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include "protocol/timestamp.h"
#include "server/detect/grouping.h"
#include "server/store/incidents/twins.h"

// What is read to tell whether incidents are twins.
namespace convwatch::server {

struct TwinCandidate : Twin {
  bool is_asked = false;
  bool is_visible = false;
  std::string branch;
  Cause cause = Cause::slowdown;
  bool is_wrong = false;  // holds a wrong result
  Timestamp began;        // its first bad build's date, or when the late nightly was due
  std::string label;      // of that build
};

// The asked incidents and those of about their time, by target and suite. Refuted suspicions are left out,
// and so is what a branch has inherited.
std::vector<TwinCandidate> read_twin_candidates(db::Connection& db, std::span<const std::int64_t> incidents,
                                                const std::vector<std::string>& visible);

inline constexpr std::chrono::hours kLateTogether{8};

// Of a finding.
struct Beginning {
  std::string solver_before;
  std::string solver_after;
  std::optional<Timestamp> last_good;
};

// By incident and problem.
using Beginnings = std::map<std::int64_t, std::unordered_multimap<std::string, Beginning>>;

// Of up to `most` findings of each incident.
Beginnings sample_beginnings(db::Connection& db, std::span<const std::int64_t> incidents, std::int32_t most);

// Of each incident's findings on the problems that are listed for it.
Beginnings read_beginnings(db::Connection& db,
                           const std::map<std::int64_t, std::set<std::string_view>>& problems);

}  // namespace convwatch::server
