#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/store/runs/run_store.h"

// The record of who deleted what. An entry commits with its deletion, and is never removed.
namespace convwatch::server {

enum class DeletionKind {
  target,
  run,
  expiry,  // of all runs of one build of a branch
};

constexpr auto names_of(DeletionKind) {
  return std::array{"target", "run", "expiry"};
}

struct Deletion {
  DeletionKind kind = DeletionKind::run;
  std::string author;
  Id target_id = 0;
  std::string target;
  std::optional<std::string> branch;
  std::optional<std::string> build;
  std::optional<std::string> suite;
  std::optional<std::string> run;
};

struct LoggedDeletion : Deletion {
  std::int64_t id = 0;
  Timestamp at;
  bool finished = false;  // all its rows are removed
};

std::int64_t log_deletion(db::Connection& db, const Deletion& deletion);

struct DeletionFilter {
  std::optional<std::string> target;
  TargetPatterns visible{"%"};
  std::optional<std::int64_t> after;  // the last entry of the previous page
  std::int64_t limit = 1;
};

// Newest first.
std::vector<LoggedDeletion> list_deletions(db::Connection& db, const DeletionFilter& filter);

}  // namespace convwatch::server
