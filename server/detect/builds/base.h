#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/fields/ancestry.h"
#include "server/detect/builds/timeline.h"

// Which build a branch started from. docs/branches.md describes the rules.
namespace convwatch::server {

struct MeasuredBuild : BuildKey {
  std::vector<std::string> commits;  // that its runs name
};

// By tracked branch: the builds of other branches up to its fork, ascending.
using Inheritance = std::map<std::string, std::vector<Id>, std::less<>>;

// What a run says of its base.
struct BaseWish : Ancestry {
  std::string name;  // build.base: a label, a commit, a branch or a date

  bool names_commits() const { return !name.empty() || !ancestors.empty(); }
};

enum class BaseDoubt {
  none,
  unknown_branch,  // the wish names a branch that has no builds
  unknown_build,   // it names a build or ancestors, none of which was measured, and no date
};

struct Base {
  std::optional<BuildKey> build;
  BaseDoubt doubt = BaseDoubt::none;  // with one, `build` is a guess
  bool too_early = false;             // there are builds, but all lie after its date

  std::optional<Id> id() const { return build ? std::optional(build->id) : std::nullopt; }
};

// `builds` are those of all tracked branches, oldest first. `date` is the run's, and `trunk` the branch to
// take where the wish names none.
Base choose_base(std::span<const MeasuredBuild> builds, const Inheritance& inherited, const BaseWish& wish,
                 std::string_view trunk, Timestamp date);

}  // namespace convwatch::server
