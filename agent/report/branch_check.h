#pragma once

#include <array>
#include <string>
#include <vector>

#include "agent/client/views.h"

// How far a branch's newest revision has been checked on each target, and with what result.
namespace convwatch::agent {

// The gravest last.
enum class Checked { pass, unchecked, suspect, fail };

constexpr auto names_of(Checked) {
  return std::array{"pass", "not checked", "suspect", "fail"};
}

struct SuiteCheck {
  BuiltSuite built;  // only its name, where the revision has no run of it
  Checked outcome = Checked::unchecked;
  std::vector<std::string> gaps;  // why it cannot count as checked
  Baseline baseline;
  bool whole_baseline = false;  // each result is correct and has one
};

struct TargetCheck {
  std::string target;
  Checked outcome = Checked::unchecked;
  std::string gap;                 // why it has no suites
  std::size_t nightly_suites = 0;  // that are not retired
  std::vector<SuiteCheck> suites;  // the gravest first
  std::vector<ListedFinding> findings;
};

struct BranchCheck {
  std::string branch;
  std::string revision;  // a commit, or else a build's label; empty if the runs name neither
  Checked outcome = Checked::unchecked;
  std::vector<TargetCheck> targets;
};

enum class RetiredTargets { count, leave_out };

// Without a commit, the revision is that of the branch's newest run on any of the targets.
BranchCheck check_branch(const Http& server, const std::vector<std::string>& targets, RetiredTargets retired,
                         const std::string& branch, const std::string& commit);

}  // namespace convwatch::agent
