#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/store/ids.h"
#include "server/store/line.h"

// Which branches of a target have a history, and what each has inherited.
namespace convwatch::server {

// Main always is.
bool is_tracked(std::span<const std::string> globs, std::string_view branch);

struct BranchHistory {
  std::string branch;
  std::optional<Timestamp> start;  // the date of its first build that has runs
};

// Those besides main, the oldest first; so each comes after the one that it forked from.
std::vector<BranchHistory> read_histories(db::Connection& db, Id target);

bool has_history(db::Connection& db, const Line& line);

// The builds of other branches that belong to its history, ascending. None for main or an untracked branch.
std::vector<Id> inherited_builds(db::Connection& db, const Line& line);

// The branch that was asked for, or else the target's default one. Nothing for an unknown target.
std::optional<Line> find_line(db::Connection& db, std::string_view target,
                              const std::optional<std::string>& branch);

// The rest needs the target's lock.

// Does nothing if it has one.
void add_history(db::Connection& db, const Line& line);

// It inherits the fork's history, up to that build. False if that is what it had.
bool set_fork(db::Connection& db, const Line& line, std::optional<Id> fork);

void set_tracked_branches(db::Connection& db, Id target, const std::vector<std::string>& globs);

// Nothing leaves the choice to follow_default_branch().
void choose_default_branch(db::Connection& db, Id target, const std::optional<std::string>& branch);

// Unless a person has chosen: main if it has a run, and otherwise the oldest history.
void follow_default_branch(db::Connection& db, Id target);

// Those with runs that are in no history.
std::vector<std::string> branches_outside_history(db::Connection& db, Id target);

// Takes such runs into their branch's history, and returns the earliest of their dates.
Timestamp adopt_runs(db::Connection& db, const Line& line);

}  // namespace convwatch::server
