#include <fmt/format.h>

#include <sstream>
#include <unordered_map>

#include "agent/import/formats.h"
#include "agent/import/json.h"
#include "agent/import/values.h"
#include "workloads/input/file.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

using namespace foreign_json;

constexpr std::string_view kPrefix = "bench:";

// The JSON object in a file, which may sit in a CI log. Lines keep their numbers.
class Document {
 public:
  Document(std::string_view text, input::Diagnostics& diagnostics) {
    collect_lines(text, diagnostics);
    std::istringstream in(text_);
    std::size_t line = 1;
    std::size_t counted = 0;
    const auto line_reached = [&] {
      const auto at = static_cast<std::size_t>(in.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
      line += std::ranges::count(std::string_view(text_).substr(counted, at - counted), '\n');
      counted = at;
      return line;
    };
    const auto note_lines = [&](int depth, Json::parse_event_t event, Json& parsed) {
      if (depth > static_cast<int>(run_limits::kDepth))
        throw diagnostics.error(line_reached(), "is nested too deeply");
      if (depth == 1 && event == Json::parse_event_t::key) in_benchmarks_ = parsed == "benchmarks";
      if (depth == 2 && event == Json::parse_event_t::object_start && in_benchmarks_) {
        benchmark_lines_.push_back(line_reached());
      }
      return true;
    };
    try {
      json_ = Json::parse(in, note_lines, true, true);
    } catch (const Json::exception& error) {
      const std::string_view cause = input::after(error.what(), " - ").value_or(error.what());
      throw diagnostics.error(line_reached(), "is not valid JSON: " + one_line(clean_text(cause, 200)));
    }
  }

  const Json& json() const { return json_; }

  // Of the object at `index` among those in "benchmarks".
  std::size_t line_of(std::size_t index) const { return benchmark_lines_.at(index); }

 private:
  // Keeps the lines from the first that opens an object to the last that closes one.
  void collect_lines(std::string_view text, input::Diagnostics& diagnostics) {
    std::vector<std::pair<std::size_t, std::string>> pending;
    std::size_t number = 1;
    const auto keep_pending = [&] {
      for (const auto& [at, part] : pending) text_.append(at - std::exchange(number, at), '\n').append(part);
      pending.clear();
    };
    const auto skip_pending = [&] {
      for (const auto& [at, part] : pending) diagnostics.warn(at, "skipped a line outside the JSON", part);
      pending.clear();
    };
    input::LineReader lines(text);
    while (const std::optional<input::Line> line = lines.next()) {
      if (line->typed && !line->text.starts_with('{')) continue;
      const bool opens = text_.empty() && line->text.starts_with('{');
      if (opens) skip_pending();
      pending.emplace_back(line->number, clean_text(line->text, line->text.size()));
      if (opens || (!text_.empty() && line->text.ends_with('}'))) keep_pending();
    }
    if (text_.empty()) throw diagnostics.error("holds no JSON object");
    skip_pending();
    text_ = with_null_for_non_finite(text_);
  }

  std::string text_;
  Json json_;
  bool in_benchmarks_ = false;
  std::vector<std::size_t> benchmark_lines_;
};

struct Benchmark {
  std::string problem;
  std::optional<Measurement> repetitions;
  std::optional<double> median_ms;
  std::optional<double> mean_ms;
};

struct Identity {
  std::string_view name;
  std::string_view aggregate;  // empty for a repetition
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
      return {name.substr(0, name.size() - suffix.size()), suffix.substr(1)};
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

class Benchmarks {
 public:
  void add(const Json& entry) {
    const auto [name, aggregate] = identify(entry);
    if (name.empty()) throw InputError("it has no name");
    if (kPrefix.size() + name.size() > run_limits::kNameBytes) throw InputError("its name is too long");
    if (aggregate == "median") {
      named(name).median_ms = real_time_ms(entry);
    } else if (aggregate == "mean") {
      named(name).mean_ms = real_time_ms(entry);
    } else if (aggregate.empty()) {
      const Measurement measurement = measure(entry);
      std::optional<Measurement>& repetitions = named(name).repetitions;
      if (!repetitions) {
        repetitions = measurement;
      } else if (!add_repeat(*repetitions, measurement)) {
        throw InputError("it has all the repetitions that a run can hold");
      }
    }
  }

  std::vector<Result> results() const {
    std::vector<Result> results;
    for (const Benchmark& one : all_) {
      if (one.repetitions) {
        results.push_back({*one.repetitions, one.problem});
      } else {
        results.push_back({{.time_ms = {one.median_ms ? *one.median_ms : *one.mean_ms}}, one.problem});
      }
    }
    return results;
  }

 private:
  Benchmark& named(std::string_view name) {
    const auto [place, is_new] = index_.try_emplace(std::string(kPrefix) + as_name(name), all_.size());
    if (is_new) all_.push_back({place->first});
    return all_[place->second];
  }

  std::vector<Benchmark> all_;
  std::unordered_map<std::string, std::size_t> index_;
};

// The date, the load and the measured clock differ on every run, and would bury the changes that matter.
// library_version is Google Benchmark's own, not that of the code under test.
void read_context(const Json& context, Imported& imported) {
  if (!context.is_object()) return;
  imported.build_date = as_date(text_of(context, "date"));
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
  const Document document(text, diagnostics);
  const Json& entries = member(document.json(), "benchmarks");
  if (!entries.is_array()) throw diagnostics.error(R"(has no "benchmarks" array)");
  Benchmarks benchmarks;
  std::size_t index = 0;
  for (const Json& entry : entries) {
    if (!entry.is_object()) throw diagnostics.error(fmt::format("benchmarks[{}] is not an object", index));
    try {
      benchmarks.add(entry);
    } catch (const InputError& error) {
      diagnostics.warn(document.line_of(index), std::string("skipped an entry, as ") + error.what(),
                       text_of(entry, "name"));
    }
    ++index;
  }
  Imported imported{.results = benchmarks.results()};
  const Json& context = member(document.json(), "context");
  read_context(context, imported);
  std::string program(text_of(context, "executable"));
  std::ranges::replace(program, '\\', '/');
  imported.suite = input::suite_name_of(program.empty() ? path : program, "google-benchmark");
  return imported;
}

}  // namespace convwatch::agent
