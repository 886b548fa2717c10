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
#include "server/store/ids.h"

namespace convwatch::server {

// The place of a series in its target's Dictionary, counted from 0. It is never stored.
using Slot = std::uint32_t;

// The numbers that stand for the text in a run's results.
struct InternedResults {
  struct Entry {
    Slot slot = 0;
    Id series = 0;
    Id layer = 0;
    std::optional<Id> solver;
    std::optional<Id> command;
  };
  std::vector<Entry> results;
  std::vector<std::optional<Id>> candidate_solvers;  // of all results, in order
};

// A copy of one target's series, layers, solvers and recent commands. It needs the target's lock, and must be
// dropped if a transaction in which intern() ran does not commit.
class Dictionary {
 public:
  struct Layer {
    Id id = 0;
    Id suite = 0;
    std::int64_t count = 1;
    std::string name;
  };

  struct Series {
    Id id = 0;
    std::string problem;
    std::vector<Layer> layers;

    const Layer& layer(Id layer_id) const;
  };

  Dictionary(db::Connection& db, Id target);
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;

  // Stores whatever is new.
  InternedResults intern(db::Connection& db, Id suite, std::span<const Result> results);

  std::size_t series_count() const { return series_.size(); }
  const Series& series(Slot slot) const { return series_[slot]; }
  bool knows(Id series) const { return slot_by_id_.contains(series); }
  Slot slot_of(Id series) const { return slot_by_id_.at(series); }
  const Solver& solver(std::optional<Id> id) const;

  // Roughly the memory that it holds.
  std::size_t bytes() const { return bytes_; }

 private:
  class Additions;

  struct SolverHash {
    std::size_t operator()(const Solver& solver) const;
  };

  Slot add_series(Id id, std::string problem);
  void add_layer(Slot slot, Layer layer);
  void add_solver(Id id, Solver solver);
  void add_command(Id id, std::string key);

  Id target_;
  std::deque<Series> series_;
  std::unordered_map<std::string_view, Slot> slot_by_problem_;
  std::unordered_map<Id, Slot> slot_by_id_;
  std::unordered_map<Solver, Id, SolverHash> solver_ids_;
  std::unordered_map<Id, const Solver*> solvers_;
  std::unordered_map<std::string, Id> command_ids_;  // by head, then NUL and tail where there is a tail
  std::size_t bytes_ = 0;
};

}  // namespace convwatch::server
