#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <unordered_set>

#include "agent/import/formats.h"
#include "agent/import/miopen/find_db_key.h"
#include "agent/import/values.h"
#include "protocol/miopen_names/solver_names.h"
#include "workloads/input/kinds.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

using input::take_until;
using input::trim;

constexpr std::string_view kAlgorithmPrefix = "miopenConvolution";
constexpr std::string_view kOtherKeyPrefix = "bench:miopen-find-db/";

struct Entry {
  std::string_view solver;
  double ms = 0;
};

// New: SOLVER:MS,WORKSPACE,ALGORITHM. Old: ALGORITHM:SOLVER,MS,WORKSPACE,CACHE_NAME,CACHE_KEY,
// where the cache's name is mostly the algorithm's, but may be rocBlas.
// A tuning database has the same keys; the algorithm's name tells its values from times.
Entry parse_entry(std::string_view text) {
  std::string_view solver = trim(take_until(text, ':'));
  const bool is_old = solver.starts_with(kAlgorithmPrefix);
  if (is_old) solver = trim(take_until(text, ','));
  const std::optional<double> ms = input::to_real(trim(take_until(text, ',')));
  const bool has_workspace = input::fits(trim(take_until(text, ',')), "9");
  const bool is_one_word = !solver.empty() && !input::contains(solver, " ") && !input::contains(solver, "\t");
  const bool is_whole = is_old ? !trim(text).empty() : trim(text).starts_with(kAlgorithmPrefix);
  if (!is_one_word || !ms || !has_workspace || !is_whole) {
    throw InputError("an entry is not SOLVER:MS,WORKSPACE,ALGORITHM");
  }
  return {solver, *ms};
}

// Fastest first, ties in the file's order, and those without a usable time last.
void parse_entries(std::string_view value, std::vector<Entry>& entries) {
  entries.clear();
  while (!value.empty()) {
    const std::string_view entry = trim(take_until(value, ';'));
    if (!entry.empty()) entries.push_back(parse_entry(entry));
  }
  std::ranges::stable_sort(entries, {},
                           [](const Entry& e) { return is_usable_time(e.ms) ? e.ms : INFINITY; });
}

class FindDbReader {
 public:
  explicit FindDbReader(input::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void read(const input::Line& line) {
    std::string_view value = input::without_comment(line.text);
    if (!input::contains(value, "=")) throw InputError("it is not KEY=VALUE");
    const std::string_view key = trim(take_until(value, '='));
    const std::optional<ConvProblem> problem = parse_find_db_key(key);
    parse_entries(value, entries_);

    Result result;
    result.problem = problem ? to_key(*problem) : as_name(std::string(kOtherKeyPrefix).append(key));
    if (!seen_.insert(result.problem).second) throw InputError("an earlier line has the same problem");
    if (!problem) {
      diagnostics_.warn(line.number,
                        fmt::format("kept a key that no problem key describes as {}KEY", kOtherKeyPrefix),
                        key);
    }
    add_solvers(result, line.number);
    results_.push_back(std::move(result));
  }

  std::vector<Result> take_results() { return std::move(results_); }

 private:
  void add_solvers(Result& result, std::size_t line) {
    const bool has_winner = !entries_.empty() && is_usable_time(entries_.front().ms);
    if (has_winner) {
      static_cast<Measurement&>(result) = measurement_of(entries_.front(), line);
    } else {
      result.status = Status::unsupported;
      result.detail = "the find-db holds no solver with a time above 0";
    }
    const std::size_t first = has_winner ? 1 : 0;
    result.candidates.reserve(entries_.size() - first);
    for (std::size_t i = first; i < entries_.size(); ++i) {
      result.candidates.push_back(measurement_of(entries_[i], line));
    }
  }

  Measurement measurement_of(const Entry& entry, std::size_t line) {
    if (is_usable_time(entry.ms)) return {.solver = solver_named(entry.solver), .time_ms = {entry.ms}};
    diagnostics_.warn(
        line, "a solver's time is not above 0, or is out of range; it is a candidate with status error");
    return {.status = Status::error,
            .solver = solver_named(entry.solver),
            .detail = fmt::format("the find-db gives a time of {} ms", entry.ms)};
  }

  const Solver& solver_named(std::string_view name) {
    auto found = solvers_.find(name);
    if (found == solvers_.end())
      found = solvers_.emplace(name, miopen::solver_with_name(as_name(name))).first;
    return found->second;
  }

  input::Diagnostics& diagnostics_;
  std::vector<Result> results_;
  std::unordered_set<std::string> seen_;
  std::map<std::string, Solver, std::less<>> solvers_;
  std::vector<Entry> entries_;
};

struct Device {
  std::string_view architecture;
  int compute_units = 0;  // 0 where the name has none
};

// gfx1030_36 counts in decimal after an underscore. Above 64, hex follows the architecture with no separator:
// gfx90a6e, gfx942130. Architectures have three characters up to gfx9xx and four from gfx10xx.
Device parse_device(std::string_view name) {
  const std::size_t length = std::min<std::size_t>(name.size(), name.starts_with("gfx1") ? 7 : 6);
  Device device{name.substr(0, length)};
  name.remove_prefix(length);
  for (const std::string_view feature : {"_nosramecc", "_sramecc", "_xnack"}) input::consume(name, feature);
  const int base = input::consume(name, "_") ? 10 : 16;
  std::from_chars(name.data(), name.data() + name.size(), device.compute_units, base);
  return device;
}

// DEVICE.HIP.fdb.txt, or a user's DEVICE.HIP.3_3_0_BUILD.ufdb.txt.
void describe_file(std::string_view path, Imported& imported) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  if (!input::contains(file, "gfx")) return;
  std::string_view rest = file.substr(file.find("gfx"));
  const Device device = parse_device(take_until(rest, '.'));
  const std::string units = device.compute_units > 0 ? std::to_string(device.compute_units) : "";
  imported.target =
      as_target_word(device.architecture) + (units.empty() ? "" : "-" + units + "cu") + ".miopen.find-db";
  record(imported.environment, "device", device.architecture);
  record(imported.environment, "compute_units", units);
  if (!input::contains(rest, ".ufdb")) return;
  take_until(rest, '.');
  const std::string_view version = take_until(rest, '.');
  if (!input::fits(version, "9")) return;
  imported.build_label = as_name(version);
  record(imported.environment, "library_version", version);
}

}  // namespace

Imported read_find_db(std::string_view text, std::string_view path, input::Diagnostics& diagnostics) {
  FindDbReader reader(diagnostics);
  input::LineReader lines(text);
  while (const std::optional<input::Line> line = lines.next()) {
    if (line->typed && !input::is_find_db_record(line->text)) continue;
    try {
      reader.read(*line);
    } catch (const InputError& error) {
      diagnostics.warn(line->number, std::string("skipped a line, as ") + error.what(), line->text);
    }
  }
  Imported imported{
      .results = reader.take_results(), .environment = {{"library", "miopen"}}, .suite = "find-db"};
  describe_file(path, imported);
  return imported;
}

}  // namespace convwatch::agent
