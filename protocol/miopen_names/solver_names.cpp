#include "protocol/miopen_names/solver_names.h"

#include <algorithm>
#include <charconv>
#include <string>
#include <unordered_map>
#include <vector>

#include "protocol/embedded_file.h"

namespace convwatch {
std::span<const EmbeddedFile> miopen_solver_files();
}

namespace convwatch::agent::miopen {
namespace {

// Removes and returns what precedes the next `separator`.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

std::optional<std::uint64_t> positive_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value == 0) return std::nullopt;
  return value;
}

std::vector<KnownSolver> read_table(std::string_view text) {
  std::vector<KnownSolver> solvers;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    if (line.empty() || line.starts_with('#')) continue;
    solvers.push_back({.id = positive_number(take_until(line, ' ')).value(),
                       .algorithm = take_until(line, ' '),
                       .name = take_until(line, ' '),
                       .later_name = line});
  }
  return solvers;
}

std::unordered_map<std::string_view, const KnownSolver*> index_by_name() {
  std::unordered_map<std::string_view, const KnownSolver*> index;
  for (const KnownSolver& solver : known_solvers()) {
    index.emplace(solver.name, &solver);
    if (!solver.later_name.empty()) index.emplace(solver.later_name, &solver);
  }
  return index;
}

}  // namespace

std::span<const KnownSolver> known_solvers() {
  static const auto solvers = read_table(miopen_solver_files().front().content);
  return solvers;
}

const KnownSolver* find_solver(std::uint64_t id) {
  const auto solvers = known_solvers();
  const auto found = std::ranges::lower_bound(solvers, id, {}, &KnownSolver::id);
  return found != solvers.end() && found->id == id ? &*found : nullptr;
}

const KnownSolver* find_solver(std::string_view name) {
  static const auto index = index_by_name();
  const auto found = index.find(name);
  return found == index.end() ? nullptr : found->second;
}

std::optional<std::uint64_t> parse_solver_id(std::string_view id_or_name) {
  if (const KnownSolver* known = find_solver(id_or_name)) return known->id;
  return positive_number(id_or_name);
}

Solver solver_with_id(std::uint64_t id) {
  const KnownSolver* known = find_solver(id);
  return {.id = std::to_string(id), .name = std::string(known ? known->name : "")};
}

Solver solver_with_name(std::string_view name) {
  const KnownSolver* known = find_solver(name);
  return {.id = known ? std::to_string(known->id) : std::string(name), .name = std::string(name)};
}

Solver rnn_algorithm(std::string_view id) {
  constexpr std::array kNames{"miopenRNNdefault", "miopenRNNfundamental", "miopenRNNroundedDynamic"};
  Solver solver{.id = std::string(id)};
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if (id == std::to_string(i)) solver.name = kNames.at(i);
  }
  return solver;
}

}  // namespace convwatch::agent::miopen
