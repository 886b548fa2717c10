#include "server/store/runs/dictionary.h"

#include <algorithm>
#include <stdexcept>

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kEntryBytes = 160;  // of containers, beside an entry's text

// Commands that differ only in the problem's key are one entry.
void write_command_key(const Result& result, std::string& key) {
  key = result.reproduce;
  const std::size_t at = key.find(result.problem);
  if (at != std::string::npos) key.replace(at, result.problem.size(), 1, '\0');
}

}  // namespace

// Finds or adds entries, and remembers the added ones until they are written.
class Dictionary::Additions {
 public:
  Additions(Dictionary& dictionary, db::Connection& db)
      : dictionary_(dictionary), db_(db), first_new_slot_(static_cast<Slot>(dictionary.series_.size())) {}

  Slot series(const std::string& problem) {
    const auto known = dictionary_.slot_by_problem_.find(problem);
    if (known != dictionary_.slot_by_problem_.end()) return known->second;
    return dictionary_.add_series(static_cast<Id>(series_ids_.next()), problem);
  }

  Id layer(Slot slot, Id suite, const Result& result) {
    const std::vector<Layer>& known = dictionary_.series_[slot].layers;
    for (auto layer = known.rbegin(); layer != known.rend(); ++layer) {
      if (layer->suite == suite && layer->count == result.count && layer->name == result.layer)
        return layer->id;
    }
    dictionary_.add_layer(slot, {static_cast<Id>(layer_ids_.next()), suite, result.count, result.layer});
    new_layers_.push_back(slot);
    return known.back().id;
  }

  std::optional<Id> solver(const Solver& solver) {
    if (solver.id.empty() && solver.name.empty() && solver.config.empty()) return std::nullopt;
    const auto known = dictionary_.solver_ids_.find(solver);
    if (known != dictionary_.solver_ids_.end()) return known->second;
    const Id id = new_solvers_.emplace_back(solver_ids_.next());
    dictionary_.add_solver(id, solver);
    return id;
  }

  std::optional<Id> command(const Result& result) {
    if (result.reproduce.empty()) return std::nullopt;
    write_command_key(result, key_);
    const auto known = dictionary_.command_ids_.find(key_);
    if (known != dictionary_.command_ids_.end()) return known->second;
    const Id id = new_commands_.emplace_back(command_ids_.next(), key_).first;
    dictionary_.add_command(id, key_);
    return id;
  }

  void write() {
    if (first_new_slot_ < dictionary_.series_.size()) write_series();
    if (!new_layers_.empty()) write_layers();
    if (!new_solvers_.empty()) write_solvers();
    if (!new_commands_.empty()) write_commands();
  }

 private:
  void write_series() {
    db::Copy copy(db_, "series (id, target, problem)");
    for (Slot slot = first_new_slot_; slot < dictionary_.series_.size(); ++slot) {
      copy.row(dictionary_.series_[slot].id, dictionary_.target_, dictionary_.series_[slot].problem);
    }
    copy.finish();
  }

  void write_layers() {
    db::Copy copy(db_, "layers (id, suite, series, count, name)");
    for (const Slot slot : new_layers_) {
      const Series& series = dictionary_.series_[slot];
      const Layer& layer = series.layers.back();  // a run holds a series once
      copy.row(layer.id, layer.suite, series.id, layer.count, layer.name);
    }
    copy.finish();
  }

  void write_solvers() {
    db::Copy copy(db_, "solvers (id, target, code, name, config)");
    for (const Id id : new_solvers_) {
      const Solver& solver = dictionary_.solver(id);
      copy.row(id, dictionary_.target_, solver.id, solver.name, solver.config);
    }
    copy.finish();
  }

  void write_commands() {
    db::Copy copy(db_, "commands (id, target, head, tail)");
    for (const auto& [id, text] : new_commands_) {
      const std::string_view key = text;
      const std::size_t gap = key.find('\0');
      copy.row(id, dictionary_.target_, key.substr(0, gap),
               gap == std::string_view::npos ? std::nullopt : std::optional(key.substr(gap + 1)));
    }
    copy.finish();
  }

  Dictionary& dictionary_;
  db::Connection& db_;
  IdSource series_ids_{db_, "series"};
  IdSource layer_ids_{db_, "layers"};
  IdSource solver_ids_{db_, "solvers"};
  IdSource command_ids_{db_, "commands"};
  Slot first_new_slot_;
  std::vector<Slot> new_layers_;
  std::vector<Id> new_solvers_;
  std::vector<std::pair<Id, std::string>> new_commands_;
  std::string key_;
};

const Dictionary::Layer& Dictionary::Series::layer(Id layer_id) const {
  const auto found =
      std::find_if(layers.rbegin(), layers.rend(), [&](const Layer& l) { return l.id == layer_id; });
  if (found == layers.rend()) throw std::logic_error("a result names a layer of another series");
  return *found;
}

std::size_t Dictionary::SolverHash::operator()(const Solver& solver) const {
  const std::hash<std::string> hash;
  return (hash(solver.id) * 31 + hash(solver.name)) * 31 + hash(solver.config);
}

Dictionary::Dictionary(db::Connection& db, Id target) : target_(target) {
  for (const db::Row& row :
       db.query("SELECT id, problem FROM series WHERE target = $1 ORDER BY id", target)) {
    add_series(row.get<Id>(0), row.get<std::string>(1));
  }
  for (const db::Row& row :
       db.query("SELECT series, id, suite, count, name FROM layers"
                " WHERE suite = ANY(array(SELECT id FROM suites WHERE target = $1)) ORDER BY id",
                target)) {
    auto [series, id, suite, count, name] = row.as<Id, Id, Id, std::int64_t, std::string>();
    add_layer(slot_of(series), {id, suite, count, std::move(name)});
  }
  for (const db::Row& row :
       db.query("SELECT id, code, name, config FROM solvers WHERE target = $1", target)) {
    add_solver(row.get<Id>(0), Columns(row, 1).solver());
  }
  // A command may name the night's library, so old ones seldom return. One that does is stored again.
  const auto recent = static_cast<std::int64_t>(2 * series_.size() + 1000);
  for (const db::Row& row :
       db.query("SELECT id, head, tail FROM commands WHERE target = $1 ORDER BY id DESC LIMIT $2", target,
                recent)) {
    auto [id, key, tail] = row.as<Id, std::string, std::optional<std::string_view>>();
    if (tail) key.append(1, '\0').append(*tail);
    add_command(id, std::move(key));
  }
}

InternedResults Dictionary::intern(db::Connection& db, Id suite, std::span<const Result> results) {
  Additions additions(*this, db);
  InternedResults interned;
  interned.results.reserve(results.size());
  for (const Result& result : results) {
    const Slot slot = additions.series(result.problem);
    interned.results.push_back({.slot = slot,
                                .series = series_[slot].id,
                                .layer = additions.layer(slot, suite, result),
                                .solver = additions.solver(result.solver),
                                .command = additions.command(result)});
    for (const Measurement& candidate : result.candidates) {
      interned.candidate_solvers.push_back(additions.solver(candidate.solver));
    }
  }
  additions.write();
  return interned;
}

const Solver& Dictionary::solver(std::optional<Id> id) const {
  static const Solver kNone;
  return id ? *solvers_.at(*id) : kNone;
}

Slot Dictionary::add_series(Id id, std::string problem) {
  const auto slot = static_cast<Slot>(series_.size());
  bytes_ += kEntryBytes + problem.size();
  series_.push_back({.id = id, .problem = std::move(problem)});
  slot_by_problem_.emplace(series_.back().problem, slot);
  slot_by_id_.emplace(id, slot);
  return slot;
}

void Dictionary::add_layer(Slot slot, Layer layer) {
  bytes_ += sizeof layer + layer.name.size();
  series_[slot].layers.push_back(std::move(layer));
}

void Dictionary::add_solver(Id id, Solver solver) {
  bytes_ += kEntryBytes + solver.id.size() + solver.name.size() + solver.config.size();
  const Solver& kept = solver_ids_.emplace(std::move(solver), id).first->first;
  solvers_.emplace(id, &kept);
}

void Dictionary::add_command(Id id, std::string key) {
  bytes_ += kEntryBytes + key.size();
  command_ids_.emplace(std::move(key), id);
}

}  // namespace convwatch::server
