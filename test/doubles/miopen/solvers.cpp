#include "test/doubles/miopen/solvers.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "test/doubles/miopen/compute.h"

namespace miopen_double {
namespace {

enum Algorithm { kGemm = 0, kDirect = 1, kWinograd = 3, kImplicitGemm = 5 };

bool any_problem(const Problem& /*problem*/) {
  return true;
}

bool is_pointwise(const Problem& problem) {
  return problem.w.elements() == problem.w.lengths[0] * problem.w.lengths[1] &&
         problem.geometry.strides == std::array{1, 1, 1};
}

bool is_not_pointwise(const Problem& problem) {
  return !is_pointwise(problem);
}

bool is_3x3(const Problem& problem) {
  return problem.w.rank == 2 && problem.w.lengths[3] == 3 && problem.w.lengths[4] == 3;
}

struct Solver {
  std::uint64_t id;
  Direction direction;
  Algorithm algorithm;
  int cost;  // how often it computes the output
  bool (*fits)(const Problem&);
  bool needs_workspace = false;
  bool dynamic = true;  // the others are in no system record, and only a Normal find tries them
};

// The cheapest of each direction comes first.
std::vector<Solver> make_solvers() {
  std::vector<Solver> solvers{
      {107, kForward, kImplicitGemm, 1, any_problem, true},
      {84, kForward, kWinograd, 4, is_3x3},
      {91, kForward, kGemm, 10, any_problem, true},
      {85, kForward, kDirect, 30, any_problem},
      {108, kBackwardData, kImplicitGemm, 1, any_problem, true},
      {97, kBackwardData, kGemm, 10, any_problem, true},
      {86, kBackwardData, kDirect, 30, any_problem},
      {110, kBackwardWeights, kImplicitGemm, 1, any_problem, true},
      {156, kBackwardWeights, kImplicitGemm, 4, any_problem, false, false},
      {101, kBackwardWeights, kGemm, 10, is_pointwise},
      {102, kBackwardWeights, kGemm, 12, is_not_pointwise, true},
      {87, kBackwardWeights, kDirect, 30, any_problem},
  };
  if (settings().extra != 0)
    solvers.insert(solvers.begin(), {settings().extra, kForward, kImplicitGemm, 1, any_problem});
  return solvers;
}

const std::vector<Solver>& solvers() {
  static const std::vector<Solver> all = make_solvers();
  return all;
}

const Solver& solver_with_id(std::uint64_t id) {
  for (const Solver& solver : solvers()) {
    if (solver.id == id) return solver;
  }
  throw Error{kBadParm, "no solver has the id " + std::to_string(id)};
}

bool applies(const Solver& solver, const Problem& problem) {
  const std::int64_t largest = std::max({problem.x.bytes(), problem.w.bytes(), problem.y.bytes()});
  if (settings().withdraw.contains(solver.id) && largest > settings().above_bytes) return false;
  return solver.direction == problem.direction && solver.fits(problem);
}

std::size_t workspace_bytes(const Solver& solver, const Problem& problem) {
  return solver.needs_workspace ? problem.w.bytes() * solver.cost : 0;
}

// A time of hours shows at once if it is ever reported as a measurement.
template <class Keep>
std::vector<Solution> solutions(const Problem& problem, float ms_per_cost, Keep keep) {
  std::vector<Solution> kept;
  for (const Solver& solver : solvers()) {
    if (!applies(solver, problem) || !keep(solver)) continue;
    const float time = ms_per_cost * static_cast<float>(solver.cost);
    kept.push_back({time, workspace_bytes(solver, problem), solver.id, solver.algorithm});
  }
  return kept;
}

std::map<std::string, std::vector<Solution>>& user_records() {
  static std::map<std::string, std::vector<Solution>> records;
  return records;
}

std::filesystem::path user_database_folder() {
  const char* folder = std::getenv("MIOPEN_USER_DB_PATH");
  require(folder != nullptr, "MIOPEN_USER_DB_PATH is not set, so the user's own database would be used");
  return folder;
}

void store_record(const Problem& problem, std::vector<Solution> record) {
  if (settings().database == Settings::Database::disabled) return;
  // The file holds six digits.
  for (Solution& solution : record) solution.time *= 1.000004F;
  user_records()[problem.key()] = std::move(record);
  std::ofstream(user_database_folder() / "gfx000.HIP.ufdb.txt", std::ios::app) << problem.key() << '\n';
}

std::vector<Solution> recorded_solutions(const Problem& problem) {
  if (const auto record = user_records().find(problem.key()); record != user_records().end())
    return record->second;
  if (settings().database != Settings::Database::hit) return {};
  return solutions(problem, 7e6F,
                   [](const Solver& solver) { return solver.dynamic && solver.algorithm != kDirect; });
}

std::vector<Solution> searchable_solutions(const Problem& problem) {
  const bool normal = problem.geometry.find_mode == kNormal;
  return solutions(problem, 8e6F, [&](const Solver& solver) { return normal || solver.dynamic; });
}

void execute(const Solver& solver, const Problem& problem, const Buffers& buffers, Workspace workspace) {
  const auto done =
      std::chrono::steady_clock::now() + std::chrono::microseconds(settings().pace_us * solver.cost);
  const std::size_t needed = workspace_bytes(solver, problem);
  require(workspace.bytes >= needed, "the workspace is too small");
  if (needed > 0) std::memset(workspace.data, 0xAB, needed);
  // A paced solver mostly waits, as a GPU's host thread does, so its time holds on a busy machine.
  const int passes = settings().pace_us > 0 ? 1 : solver.cost;
  for (int pass = 0; pass < passes; ++pass) compute(problem, buffers, solver.id == settings().drop ? 7 : 10);
  std::this_thread::sleep_until(done);
}

// As in MIOpen, a user record is not measured again while the handle holds all its kernels.
std::vector<Solution> search(Handle& handle, const Problem& problem, const Buffers& buffers,
                             Workspace workspace) {
  const auto compiled = [&](const Solution& solution) {
    return handle.compiled.contains({problem.key(), solution.id});
  };
  const auto record = user_records().find(problem.key());
  if (record != user_records().end() && std::ranges::all_of(record->second, compiled)) return record->second;

  log_event(problem.geometry.find_mode == kNormal ? "search normal" : "search dynamic");
  std::vector<Solution> found = searchable_solutions(problem);
  const auto skipped =
      std::erase_if(found, [&](const Solution& one) { return one.workspace > workspace.bytes; });
  // As the newest MIOpen does for a large problem. It reads the variable at its first search.
  static const char* const naive_timeout = std::getenv("MIOPEN_NAIVE_TIMEOUT");
  if (settings().hasty && (naive_timeout == nullptr || naive_timeout != std::string("0")))
    std::erase_if(found, [](const Solution& one) { return one.algorithm == kDirect; });
  for (const Solution& solution : found) {
    compile(handle, problem, solution.id);
    execute(solver_with_id(solution.id), problem, buffers, workspace);
  }
  if (skipped == 0 && !found.empty()) store_record(problem, found);
  return found;
}

void require_consistent(Workspace workspace) {
  require((workspace.data == nullptr) == (workspace.bytes == 0),
          "the workspace must be null exactly if it is empty");
}

}  // namespace

void open_databases() {
  static bool opened = false;
  if (std::exchange(opened, true)) return;
  const std::filesystem::path folder = user_database_folder();
  require(std::filesystem::is_directory(folder) && std::filesystem::is_empty(folder),
          "the user database is not empty");
  log_event("user_db " + folder.string());
  if (const char* cache = std::getenv("MIOPEN_CUSTOM_CACHE_DIR")) log_event(std::string("cache ") + cache);
}

std::vector<Solution> listed_solutions(const Problem& problem) {
  if (auto record = recorded_solutions(problem); !record.empty()) return record;
  return solutions(problem, 9e6F, [](const Solver& solver) { return solver.algorithm <= kDirect; });
}

std::size_t find_workspace_bytes(const Problem& problem) {
  const auto record = recorded_solutions(problem);
  if (problem.geometry.find_mode != kNormal && !record.empty()) return record.front().workspace;
  std::size_t most = 0;
  for (const Solution& solution : searchable_solutions(problem)) most = std::max(most, solution.workspace);
  return most;
}

std::vector<Solution> find(Handle& handle, const Problem& problem, const Buffers& buffers,
                           Workspace workspace) {
  require_consistent(workspace);
  if (const auto record = recorded_solutions(problem);
      problem.geometry.find_mode != kNormal && !record.empty()) {
    return {record.front()};
  }
  std::vector<Solution> found = search(handle, problem, buffers, workspace);
  std::set<int> algorithms;
  std::erase_if(found,
                [&](const Solution& solution) { return !algorithms.insert(solution.algorithm).second; });
  return found;
}

std::size_t solution_workspace_bytes(const Problem& problem, std::uint64_t id) {
  const Solver& solver = solver_with_id(id);
  if (solver.needs_workspace && !applies(solver, problem)) throw Error{kBadParm, "the solver does not apply"};
  return workspace_bytes(solver, problem);
}

void compile(Handle& handle, const Problem& problem, std::uint64_t id) {
  require(applies(solver_with_id(id), problem), "a solver was used on a problem that it does not support");
  handle.compiled.try_emplace({problem.key(), id}, problem.geometry.tf32);
}

void run(Handle& handle, const Problem& problem, const Buffers& buffers, Workspace workspace,
         std::uint64_t id) {
  require_consistent(workspace);
  compile(handle, problem, id);
  log_event("run " + std::to_string(id) + (handle.compiled.at({problem.key(), id}) ? " tf32" : " strict"));
  if (id == settings().fail) throw Error{kUnknownError, "the kernel's launch was refused"};
  if (id == settings().crash) {
    std::fputs("Memory access fault by GPU node-0\n", stderr);
    std::abort();
  }
  execute(solver_with_id(id), problem, buffers, workspace);
}

int algorithm_of(std::uint64_t id) {
  return solver_with_id(id).algorithm;
}

}  // namespace miopen_double
