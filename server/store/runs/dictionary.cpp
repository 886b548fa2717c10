#include "server/store/runs/dictionary.h"

#include <algorithm>

#include "server/detect/step_series.h"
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
  Additions(Dictionary& dictionary, db::Connection& db) : dictionary_(dictionary), db_(db) {}

  Series& series(const std::string& problem) {
    const auto known = dictionary_.series_by_problem_.find(problem);
    if (known != dictionary_.series_by_problem_.end()) return *known->second;
    return dictionary_.add_series(new_series_.emplace_back(series_ids_.next()), problem);
  }

  const LayerUse& layer(Series& series, Id suite, const Result& result) {
    for (auto known = series.layers.rbegin(); known != series.layers.rend(); ++known) {
      const LayerUse& layer = **known;
      if (layer.suite == suite && layer.count == result.count && layer.name == result.layer) return layer;
    }
    new_layers_.push_back(&series);
    return dictionary_.add_layer(series,
                                 {static_cast<Id>(layer_ids_.next()), suite, result.count, result.layer});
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

  // Returns the new series.
  std::vector<Id> write() {
    if (!new_series_.empty()) write_series();
    if (!new_layers_.empty()) write_layers();
    if (!new_solvers_.empty()) write_solvers();
    if (!new_commands_.empty()) write_commands();
    return std::move(new_series_);
  }

 private:
  void write_series() {
    db::Copy copy(db_, "series (id, target, problem)");
    for (const Id id : new_series_) copy.row(id, dictionary_.target_, dictionary_.series(id).problem);
    copy.finish();
  }

  void write_layers() {
    db::Copy copy(db_, "layers (id, suite, series, count, name)");
    for (const Series* series : new_layers_) {
      const LayerUse& layer = *series->layers.back();  // a run holds a series once
      copy.row(layer.id, layer.suite, series->id, layer.count, layer.name);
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
  std::vector<Id> new_series_;
  std::vector<const Series*> new_layers_;
  std::vector<Id> new_solvers_;
  std::vector<std::pair<Id, std::string>> new_commands_;
  std::string key_;
};

std::size_t Dictionary::SolverHash::operator()(const Solver& solver) const {
  const std::hash<std::string> hash;
  return (hash(solver.id) * 31 + hash(solver.name)) * 31 + hash(solver.config);
}

Dictionary::Dictionary(db::Connection& db, Id target) : target_(target) {
  for (const db::Row& row : db.query("SELECT id, name FROM suites WHERE target = $1", target))
    suites_.emplace(row.get<Id>(0), row.get<std::string>(1));
  for (const db::Row& row :
       db.query("SELECT id, code, name, config FROM solvers WHERE target = $1", target)) {
    add_solver(row.get<Id>(0), Columns(row, 1).solver());
  }
}

void Dictionary::load(db::Connection& db, std::span<const Id> series) {
  std::vector<Id> unknown;
  std::ranges::copy_if(series, std::back_inserter(unknown), [&](Id id) { return !series_.contains(id); });
  if (!unknown.empty())
    load_series(db, db.query("SELECT id, problem FROM series WHERE id = ANY($1)", unknown));
}

void Dictionary::load_unknown(db::Connection& db, std::span<const Result> results) {
  std::vector<std::string_view> unknown;
  for (const Result& result : results) {
    if (!series_by_problem_.contains(result.problem)) unknown.emplace_back(result.problem);
  }
  if (unknown.empty()) return;
  load_series(db, db.query(R"(
      SELECT s.id, u.problem FROM unnest($2) u (problem)
      CROSS JOIN LATERAL (SELECT id FROM series WHERE problem = u.problem AND target + 0 = $1 OFFSET 0) s)",
                           target_, unknown));
}

void Dictionary::load_series(db::Connection& db, const db::Rows& rows) {
  if (rows.empty()) return;
  std::vector<Id> ids;
  for (const db::Row& row : rows) ids.push_back(add_series(row.get<Id>(0), row.get<std::string>(1)).id);
  for (const db::Row& row : db.query(
           "SELECT series, id, suite, count, name FROM layers WHERE series = ANY($1) ORDER BY id", ids)) {
    auto [series, id, suite, count, name] = row.as<Id, Id, Id, std::int64_t, std::string>();
    add_layer(series_.at(series), {id, suite, count, std::move(name)});
  }
}

// A command may name the night's library, so old ones seldom return. One that does is stored again.
void Dictionary::load_commands(db::Connection& db, std::size_t results) {
  const auto needed = static_cast<std::int64_t>(2 * results + 1000);
  if (needed <= commands_loaded_) return;
  commands_loaded_ = std::max<std::int64_t>(needed, 10'000);
  for (const db::Row& row :
       db.query("SELECT id, head, tail FROM commands WHERE target = $1 ORDER BY id DESC LIMIT $2", target_,
                commands_loaded_)) {
    auto [id, key, tail] = row.as<Id, std::string, std::optional<std::string_view>>();
    if (tail) key.append(1, '\0').append(*tail);
    if (!command_ids_.contains(key)) add_command(id, std::move(key));
  }
}

Id Dictionary::intern_suite(db::Connection& db, const std::string& name) {
  const auto known = std::ranges::find_if(suites_, [&](const auto& suite) { return suite.second == name; });
  if (known != suites_.end()) return known->first;
  const Id id =
      db.query("INSERT INTO suites (target, name) VALUES ($1, $2) RETURNING id", target_, name).value<Id>();
  suites_.emplace(id, name);
  return id;
}

InternedResults Dictionary::intern(db::Connection& db, Id suite, std::span<const Result> results) {
  load_unknown(db, results);
  load_commands(db, results.size());
  Additions additions(*this, db);
  InternedResults interned;
  interned.results.reserve(results.size());
  for (const Result& result : results) {
    Series& series = additions.series(result.problem);
    interned.results.push_back({.series = series.id,
                                .layer = &additions.layer(series, suite, result),
                                .solver = additions.solver(result.solver),
                                .command = additions.command(result)});
    for (const Measurement& candidate : result.candidates) {
      interned.candidate_solvers.push_back(additions.solver(candidate.solver));
    }
  }
  interned.new_series = additions.write();
  return interned;
}

InternedResults Dictionary::intern_step(db::Connection& db, Id suite) {
  Result step;
  step.layer = suites_.at(suite);
  step.problem = step_key(step.layer);
  return intern(db, suite, {&step, 1});
}

const Solver& Dictionary::solver(std::optional<Id> id) const {
  static const Solver kNone;
  return id ? *solvers_.at(*id) : kNone;
}

Series& Dictionary::add_series(Id id, std::string problem) {
  bytes_ += kEntryBytes + problem.size();
  Series& series = series_.emplace(id, Series{id, std::move(problem)}).first->second;
  series_by_problem_.emplace(series.problem, &series);
  return series;
}

const LayerUse& Dictionary::add_layer(Series& series, LayerUse layer) {
  bytes_ += sizeof layer + layer.name.size();
  layer.suite_name = suites_.at(layer.suite);
  return *series.layers.emplace_back(&layers_.emplace_back(std::move(layer)));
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
