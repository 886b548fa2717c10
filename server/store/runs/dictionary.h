#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "protocol/run.h"
#include "server/detect/fold.h"
#include "server/store/ids.h"

namespace convwatch::server {

// The numbers that stand for the text in a run's results.
struct InternedResults {
  struct Entry {
    Id series = 0;
    const LayerUse* layer = nullptr;
    std::optional<Id> solver;
    std::optional<Id> command;
  };
  std::vector<Entry> results;
  std::vector<std::optional<Id>> candidate_solvers;  // of all results, in order
  std::vector<Id> new_series;
};

// A copy of one target's suites and solvers, its recent commands, and those of its series that were asked
// for. Writing needs the target's lock, and it must be dropped if a transaction that wrote does not commit.
// References to series and layers stay valid.
class Dictionary {
 public:
  Dictionary(db::Connection& db, Id target);
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;

  // These three store whatever is new.
  Id intern_suite(db::Connection& db, const std::string& name);
  InternedResults intern(db::Connection& db, Id suite, std::span<const Result> results);
  InternedResults intern_step(db::Connection& db, Id suite);  // the series of the suite's step time

  void load(db::Connection& db, std::span<const Id> series);

  const Series& series(Id id) const { return series_.at(id); }  // that is loaded
  const Solver& solver(std::optional<Id> id) const;

  // Roughly the memory that it holds.
  std::size_t bytes() const { return bytes_; }

 private:
  class Additions;

  struct SolverHash {
    std::size_t operator()(const Solver& solver) const;
  };

  void load_unknown(db::Connection& db, std::span<const Result> results);
  void load_series(db::Connection& db, const db::Rows& rows);
  void load_commands(db::Connection& db, std::size_t results);
  Series& add_series(Id id, std::string problem);
  const LayerUse& add_layer(Series& series, LayerUse layer);
  void add_solver(Id id, Solver solver);
  void add_command(Id id, std::string key);

  Id target_;
  std::unordered_map<Id, std::string> suites_;
  std::unordered_map<Id, Series> series_;
  std::unordered_map<std::string_view, Series*> series_by_problem_;
  std::deque<LayerUse> layers_;
  std::unordered_map<Solver, Id, SolverHash> solver_ids_;
  std::unordered_map<Id, const Solver*> solvers_;
  std::unordered_map<std::string, Id> command_ids_;  // by head, then NUL and tail where there is a tail
  std::int64_t commands_loaded_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace convwatch::server
