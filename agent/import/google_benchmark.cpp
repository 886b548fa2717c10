#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "agent/import/benchmark_document.h"
#include "agent/import/dates.h"
#include "agent/import/formats.h"
#include "agent/import/values.h"
#include "workloads/input/file.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

using namespace foreign_json;

constexpr std::string_view kPrefix = "bench:";

// One registration with one set of arguments. Its name need not be unique.
struct Benchmark {
  std::string name;
  std::string label;
  std::size_t line = 0;
  std::optional<Measurement> repetitions;
  std::set<double> repetition_indexes;
  std::optional<double> median_ms;
  std::optional<double> mean_ms;
};

struct Identity {
  std::string_view name;
  std::string_view aggregate;  // empty for a repetition
  bool is_guess = false;       // the suffix may be the benchmark's own, as in reduce_mean
};

// Before version 1.5 an aggregate was known only by the end of its name.
Identity identify(const Json& entry) {
  std::string_view name = text_of(entry, "run_name");
  if (text_of(entry, "run_type") == "aggregate" && !name.empty() &&
      !text_of(entry, "aggregate_name").empty()) {
    return {name, text_of(entry, "aggregate_name")};
  }
  if (text_of(entry, "run_type") == "iteration" && !name.empty()) return {name};
  name = text_of(entry, "name");
  for (const std::string_view suffix : {"_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS"}) {
    if (name.ends_with(suffix) && text_of(entry, "run_type") != "iteration") {
      return {name.substr(0, name.size() - suffix.size()), suffix.substr(1),
              !entry.contains("run_type") && entry.contains("real_time")};
    }
  }
  return {name};
}

double real_time_ms(const Json& entry) {
  const std::optional<double> time = number_of(entry, "real_time");
  if (!time) throw InputError("it has no number as its real_time");
  const std::string_view unit = entry.contains("time_unit") ? text_of(entry, "time_unit") : "ns";
  if (unit != "ns" && unit != "us" && unit != "ms" && unit != "s") {
    throw InputError("its time_unit is not ns, us, ms or s");
  }
  const double ms = unit == "s" ? *time * 1e3 : *time / (unit == "ns" ? 1e6 : unit == "us" ? 1e3 : 1);
  if (!is_usable_time(ms)) throw InputError("its real_time is not above 0, or is out of range");
  return ms;
}

Measurement measure(const Json& entry) {
  if (member(entry, "error_occurred") == true) {
    return {.status = Status::error, .detail = as_text(text_of(entry, "error_message"))};
  }
  if (member(entry, "skipped") == true) {
    return {.status = Status::unsupported, .detail = as_text(text_of(entry, "skip_message"))};
  }
  return {.time_ms = {real_time_ms(entry)}};
}

// Whether an entry belongs to another benchmark than the last one of its name. A label may be a measured
// value, so a new one counts only where nothing shows the entry to be a further repetition.
bool begins_another(const Benchmark& last, const Json& entry, std::string_view aggregate) {
  const bool has_family = entry.contains("family_index");
  if (!aggregate.empty())
    return !has_family && (aggregate == "median" ? last.median_ms : last.mean_ms).has_value();
  const bool is_relabelled = as_name(text_of(entry, "label")) != last.label;
  const std::optional<double> index = number_of(entry, "repetition_index");
  const bool starts_over = index ? last.repetition_indexes.contains(*index) : last.mean_ms.has_value();
  return has_family ? starts_over && is_relabelled : starts_over || (!index && is_relabelled);
}

class Benchmarks {
 public:
  explicit Benchmarks(input::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void read(const Json& entry, std::size_t line) {
    const Identity identity = identify(entry);
    if (!guesses_.empty() && (!identity.is_guess || identify(guesses_.front().first).name != identity.name))
      settle_guesses();
    if (identity.is_guess) {
      guesses_.emplace_back(entry, line);
      return;
    }
    if (!entry.contains("run_type")) ++unmarked_entries_[std::string(identity.name)];
    add_or_warn(entry, identity, line);
  }

  std::vector<Result> results() {
    settle_guesses();
    tell_namesakes_apart();
    std::vector<Result> results;
    results.reserve(all_.size());
    for (Benchmark& one : all_) {
      if (!one.repetitions && !one.median_ms && !one.mean_ms) continue;
      if (!one.repetitions) one.repetitions = {.time_ms = {one.median_ms ? *one.median_ms : *one.mean_ms}};
      if (const std::string spread = wide_spread(one.repetitions->time_ms); !spread.empty()) {
        diagnostics_.warn(one.line, "the repetitions of a benchmark differ severalfold",
                          spread + " for " + one.name);
      }
      results.push_back({std::move(*one.repetitions), std::string(kPrefix) + one.name});
    }
    return results;
  }

 private:
  // Aggregates follow two or more repetitions. Where they stand alone, the deviation is among them.
  void settle_guesses() {
    if (guesses_.empty()) return;
    const std::size_t repetitions = unmarked_entries_[std::string(identify(guesses_.front().first).name)];
    const auto is_deviation = [](const auto& guess) { return identify(guess.first).aggregate == "stddev"; };
    const bool are_aggregates = repetitions > 1 || (repetitions == 0 && guesses_.size() > 1 &&
                                                    std::ranges::any_of(guesses_, is_deviation));
    for (const auto& [entry, line] : guesses_) {
      const Identity identity = identify(entry);
      const bool is_aggregate = are_aggregates || identity.aggregate == "BigO" || identity.aggregate == "RMS";
      if (!is_aggregate) ++unmarked_entries_[std::string(text_of(entry, "name"))];
      add_or_warn(entry, is_aggregate ? identity : Identity{text_of(entry, "name")}, line);
    }
    guesses_.clear();
  }

  void add_or_warn(const Json& entry, Identity identity, std::size_t line) {
    try {
      add(entry, identity.name, identity.aggregate, line);
    } catch (const InputError& error) {
      diagnostics_.warn(line, std::string("skipped an entry, as ") + error.what(), text_of(entry, "name"));
    }
  }

  void add(const Json& entry, std::string_view name, std::string_view aggregate, std::size_t line) {
    if (name.empty()) throw InputError("it has no name");
    if (kPrefix.size() + name.size() > run_limits::kNameBytes) throw InputError("its name is too long");
    if (!aggregate.empty() && aggregate != "median" && aggregate != "mean") return;
    // Before its time is read, so that a namesake cannot take over the history of one that is skipped.
    Benchmark& benchmark = owner_of(entry, name, aggregate, line);
    if (!aggregate.empty()) {
      (aggregate == "median" ? benchmark.median_ms : benchmark.mean_ms) = real_time_ms(entry);
    } else {
      const Measurement measurement = measure(entry);
      if (!benchmark.repetitions) {
        benchmark.repetitions = measurement;
      } else if (!add_repeat(*benchmark.repetitions, measurement)) {
        throw InputError("it has all the repetitions that a run can hold");
      }
      if (const auto index = number_of(entry, "repetition_index"))
        benchmark.repetition_indexes.insert(*index);
    }
  }

  Benchmark& owner_of(const Json& entry, std::string_view name, std::string_view aggregate,
                      std::size_t line) {
    const std::string clean = as_name(name);
    const std::string key = fmt::format("{} {} {}", number_of(entry, "family_index").value_or(-1),
                                        number_of(entry, "per_family_instance_index").value_or(-1), clean);
    const auto [place, is_new] = last_.try_emplace(key, all_.size());
    if (is_new || begins_another(all_[place->second], entry, aggregate)) {
      place->second = all_.size();
      by_name_[clean].push_back(all_.size());
      all_.push_back({clean, as_name(text_of(entry, "label")), line});
    }
    return all_[place->second];
  }

  // Labels keep each with its history if their order changes. One with a fraction in it is a measured value.
  bool have_telling_labels(const std::vector<std::size_t>& namesakes) const {
    std::set<std::string_view> labels;
    return std::ranges::all_of(namesakes, [&](std::size_t i) {
      const std::string& label = all_[i].label;
      return !label.empty() && !input::fits(input::after(label, ".").value_or(""), "9") &&
             labels.insert(label).second;
    });
  }

  void tell_namesakes_apart() {
    std::unordered_set<std::string> made;
    for (const auto& [name, namesakes] : by_name_) {
      if (namesakes.size() == 1) continue;
      const bool by_label = have_telling_labels(namesakes);
      std::size_t copy = 1;
      for (const std::size_t i : std::span(namesakes).subspan(by_label ? 0 : 1)) {
        std::string unique = by_label ? name + "/label:" + all_[i].label : name;
        while (by_name_.contains(unique) || kPrefix.size() + unique.size() > run_limits::kNameBytes ||
               !made.insert(unique).second) {
          unique = fmt::format("{}/copy:{}", clean_text(name, run_limits::kNameBytes - 32), ++copy);
        }
        all_[i].name = unique;
        diagnostics_.warn(all_[i].line, "benchmarks share a name, so this one is renamed", unique);
      }
    }
  }

  input::Diagnostics& diagnostics_;
  std::vector<std::pair<Json, std::size_t>> guesses_;              // of one name, with their lines
  std::unordered_map<std::string, std::size_t> unmarked_entries_;  // how many of a name have no run_type
  std::vector<Benchmark> all_;
  std::unordered_map<std::string, std::size_t> last_;  // by family, instance and name
  std::map<std::string, std::vector<std::size_t>> by_name_;
};

// The date, the load and the measured clock differ on every run, and would bury the changes that matter.
// library_version is Google Benchmark's own, not that of the code under test.
void read_context(const Json& context, Imported& imported) {
  if (!context.is_object()) return;
  set_date(imported, text_of(context, "date"));
  for (const auto& [name, value] : context.items()) {
    if (name == "date" || name == "mhz_per_cpu" || name == "executable" || value.is_structured() ||
        value.is_null())
      continue;
    const std::string ours = name == "host_name"            ? "host"
                             : name.starts_with("library_") ? "benchmark_" + name
                                                            : name;
    record(imported.environment, ours, value.is_string() ? value.get<std::string>() : value.dump());
  }
}

}  // namespace

Imported read_google_benchmark(std::string_view text, std::string_view path,
                               input::Diagnostics& diagnostics) {
  Benchmarks benchmarks(diagnostics);
  const BenchmarkDocument document = read_benchmark_document(
      text, diagnostics, [&](const Json& entry, std::size_t line) { benchmarks.read(entry, line); });
  Imported imported{.results = benchmarks.results(), .partial = document.is_cut_short};
  read_context(document.context, imported);
  std::string program(text_of(document.context, "executable"));
  std::ranges::replace(program, '\\', '/');
  imported.suite = input::suite_name_of(program.empty() ? path : program, "google-benchmark");
  return imported;
}

}  // namespace convwatch::agent
