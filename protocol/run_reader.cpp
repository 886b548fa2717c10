#include <fmt/format.h>

#include <limits>
#include <unordered_map>

#include "protocol/json_reader.h"
#include "protocol/ops/facts.h"
#include "protocol/run_json.h"

namespace convwatch {
namespace {

using namespace json_reader;
using namespace run_limits;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t kMaxExactInteger = std::int64_t{1} << 53;
constexpr std::int64_t kMaxCount = 1'000'000'000;
// A femtosecond to three decades: ratios and sums of times stay finite even in single precision.
constexpr double kShortestMs = 1e-12;
constexpr double kLongestMs = 1e12;

void require(bool present, const char* field) {
  if (!present) throw FieldError("is required", field);
}

// null, which many writers use for "no value", reads as an absent field.
std::string read_text(Value& value, std::size_t max_bytes = kNameBytes) {
  return is_null(value) ? std::string() : std::string(read_string(value, max_bytes));
}

template <NamedEnum E>
E read_enum(Value& value) {
  return parse_enum<E>(read_string(value, kNameBytes), "");
}

double read_share(Value& value) {
  const double share = read_number(value);
  if (share < 0 || share > 1) throw FieldError(fmt::format("must be from 0 to 1, found {}", share));
  return share;
}

// null stands for infinity and NaN, which JSON lacks.
double read_magnitude(Value& value) {
  const double magnitude = is_null(value) ? kInfinity : read_number(value);
  if (magnitude < 0) throw FieldError(fmt::format("must not be negative, found {}", magnitude));
  return magnitude;
}

double read_sample(Value& value) {
  const double ms = read_number(value);
  if (ms <= 0) throw FieldError(fmt::format("must be above 0, found {}", ms));
  if (ms < kShortestMs || ms > kLongestMs) {
    throw FieldError(fmt::format("must be from {} to {} ms, found {}", kShortestMs, kLongestMs, ms));
  }
  return ms;
}

// Growing the list of results step by step would leave as much memory behind as the list takes.
std::size_t likely_results(std::string_view json) {
  constexpr std::string_view kField = "problem\"";
  std::size_t count = 0;
  for (std::size_t at = json.find(kField); at != std::string_view::npos && count < run_limits::kResults;
       at = json.find(kField, at + 1)) {
    ++count;
  }
  return count;
}

// Reads one document, and holds it to the limits that span its parts.
class Reader {
 public:
  explicit Reader(std::string_view json) : json_(json) {}

  Run run(Value& value) {
    Run run;
    bool has_format = false;
    bool has_results = false;
    fields(value, run.unknown, [&](std::string_view name, Value& field) {
      if (name == "format") {
        const double format = read_number(field);
        if (format != kRunFormat)
          throw FieldError(fmt::format("is {}, but this release reads format 1", format));
        has_format = true;
      } else if (name == "id") {
        run.id = read_text(field);
        if (run.id == "." || run.id == "..") throw FieldError("cannot be . or .., which a URL cannot hold");
      } else if (name == "target") {
        run.target = read_text(field);
      } else if (name == "suite") {
        run.suite = read_text(field);
      } else if (name == "branch") {
        if (std::string branch = read_text(field); !branch.empty()) run.branch = std::move(branch);
      } else if (name == "partial") {
        run.partial = !is_null(field) && read_bool(field);
      } else if (name == "build") {
        run.build = build(field);
      } else if (name == "environment") {
        run.environment = string_map(field);
      } else if (name == "results") {
        run.results.reserve(likely_results(json_));
        for_each_element(field, kResults, "results", [&](Value& one) { run.results.push_back(result(one)); });
        has_results = true;
      } else {
        return false;
      }
      return true;
    });
    require(has_format, "format");
    require(!run.id.empty(), "id");
    require(!run.target.empty(), "target");
    require(!run.suite.empty(), "suite");
    require(!run.build.label.empty(), "build");
    require(has_results, "results");
    refuse_repeats(run.results);
    return run;
  }

  Result result(Value& value) {
    Result result;
    measurement(value, result, result.unknown, [&](std::string_view name, Value& field) {
      if (name == "problem") {
        result.problem = read_string(field, kNameBytes);
        check_problem_key(result.problem);
      } else if (name == "layer") {
        result.layer = read_text(field);
      } else if (name == "count") {
        if (!is_null(field)) result.count = read_integer(field, 1, kMaxCount);
      } else if (name == "check") {
        if (!is_null(field)) result.check = check(field);
      } else if (name == "diagnosis") {
        if (!is_null(field)) result.diagnosis = diagnosis(field);
      } else if (name == "reproduce") {
        result.reproduce = read_text(field, kTextBytes);
      } else if (name == "conditions") {
        result.conditions = string_map(field);
      } else if (name == "candidates") {
        if (!is_null(field)) result.candidates = candidates(field);
      } else {
        return false;
      }
      return true;
    });
    require(!result.problem.empty(), "problem");
    return result;
  }

 private:
  static void count(std::size_t& total, std::size_t limit, std::string_view of_what) {
    if (++total > limit) throw_over_limit(limit, of_what);
  }

  // `known` reads a field and returns true, or returns false for one that goes to `unknown`.
  template <class Known>
  void fields(Value& value, UnknownFields& unknown, Known known) {
    for_each_field(value, [&](std::string_view name, Value& field) {
      if (known(name, field)) return;
      count(map_entries_, kTotalMapEntries, "map entries and unknown fields in one run");
      unknown.emplace_back(name, read_raw(field, 1));
    });
  }

  template <class Known>
  void fields(Value& value, Known known) {
    UnknownFields dropped;
    fields(value, dropped, known);
  }

  StringMap string_map(Value& value) {
    StringMap map;
    if (is_null(value)) return map;
    for_each_field(value, [&](std::string_view name, Value& field) {
      count(map_entries_, kTotalMapEntries, "map entries and unknown fields in one run");
      map.emplace(name, read_string(field, kTextBytes));
    });
    return map;
  }

  Build build(Value& value) {
    Build build;
    bool has_date = false;
    fields(value, [&](std::string_view name, Value& field) {
      if (name == "label") {
        build.label = read_text(field);
      } else if (name == "date") {
        build.date = parse_timestamp(read_string(field, kNameBytes), "");
        has_date = true;
      } else if (name == "commit") {
        build.commit = read_text(field);
      } else if (name == "repository") {
        const std::string& url = build.repository = read_text(field);
        if (!url.empty() && !url.starts_with("https://") && !url.starts_with("http://")) {
          throw FieldError("must be an http or https address, found " + excerpt(url));
        }
      } else if (name == "base") {
        build.base = read_text(field);
      } else {
        return false;
      }
      return true;
    });
    require(!build.label.empty(), "label");
    require(has_date, "date");
    return build;
  }

  Solver solver(Value& value) {
    Solver solver;
    fields(value, [&](std::string_view name, Value& field) {
      if (name == "id") {
        solver.id = read_text(field);
      } else if (name == "name") {
        solver.name = read_text(field);
      } else if (name == "config") {
        solver.config =
            Type(field.type()) == Type::object ? read_raw(field, 1) : read_text(field, kTextBytes);
        if (solver.config.size() > kTextBytes) throw_over_limit(kTextBytes, "bytes");
      } else {
        return false;
      }
      return true;
    });
    return solver;
  }

  NumericalError error(Value& value) {
    std::optional<Metric> metric;
    std::optional<double> magnitude;
    fields(value, [&](std::string_view name, Value& field) {
      if (name == "metric") metric = read_enum<Metric>(field);
      if (name == "value") magnitude = read_magnitude(field);
      return name == "metric" || name == "value";
    });
    require(metric.has_value(), "metric");
    require(magnitude.has_value(), "value");
    return {*metric, *magnitude};
  }

  Check check(Value& value) {
    Check check;
    fields(value, [&](std::string_view name, Value& field) {
      if (name == "method") check.method = read_enum<CheckMethod>(field);
      if (name == "share") check.share = read_share(field);
      if (name == "worst") check.worst = read_magnitude(field);
      return name == "method" || name == "share" || name == "worst";
    });
    return check;
  }

  Diagnosis diagnosis(Value& value) {
    Diagnosis diagnosis;
    fields(value, [&](std::string_view name, Value& field) {
      if (is_null(field)) return true;
      if (name == "bad_share") {
        diagnosis.bad_share = read_share(field);
      } else if (name == "first_bad_index") {
        diagnosis.first_bad_index = read_integer(field, 0, kMaxExactInteger);
      } else if (name == "boundary") {
        diagnosis.boundary = read_text(field);
      } else if (name == "unwritten") {
        diagnosis.unwritten = read_integer(field, 0, kMaxExactInteger);
      } else if (name == "guard_bytes") {
        diagnosis.guard_bytes = read_integer(field, 0, kMaxExactInteger);
      } else if (name == "scale") {
        diagnosis.scale = read_number(field);
      } else {
        return false;
      }
      return true;
    });
    return diagnosis;
  }

  std::vector<double> samples(Value& value) {
    scratch_.clear();
    for_each_element(value, kSamples, "samples", [&](Value& sample) {
      count(samples_, kTotalSamples, "samples in one run");
      scratch_.push_back(read_sample(sample));
    });
    return scratch_;
  }

  std::vector<Measurement> candidates(Value& value) {
    std::vector<Measurement> list;
    for_each_element(value, kCandidates, "candidates", [&](Value& element) {
      count(candidates_, kTotalCandidates, "candidates in one run");
      UnknownFields dropped;
      measurement(element, list.emplace_back(), dropped, [](std::string_view, Value&) { return false; });
    });
    list.shrink_to_fit();
    return list;
  }

  template <class Known>
  void measurement(Value& value, Measurement& out, UnknownFields& unknown, Known other) {
    bool has_status = false;
    fields(value, unknown, [&](std::string_view name, Value& field) {
      if (name == "status") {
        out.status = read_enum<Status>(field);
        has_status = true;
      } else if (name == "solver") {
        if (!is_null(field)) out.solver = solver(field);
      } else if (name == "time_ms") {
        if (!is_null(field)) out.time_ms = samples(field);
      } else if (name == "error") {
        if (!is_null(field)) out.error = error(field);
      } else if (name == "detail") {
        out.detail = read_text(field, kTextBytes);
      } else {
        return other(name, field);
      }
      return true;
    });
    require(has_status, "status");
    if (out.status == Status::ok && out.time_ms.empty()) {
      throw FieldError("needs at least one sample where the status is ok", "time_ms");
    }
  }

  static void refuse_repeats(const std::vector<Result>& results) {
    std::unordered_map<std::string_view, std::size_t> first(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto [place, fresh] = first.emplace(results[i].problem, i);
      if (fresh) continue;
      throw FieldError(
          fmt::format("repeats results[{}].problem; list a problem once, with a count", place->second),
          fmt::format("results[{}].problem", i));
    }
  }

  std::size_t samples_ = 0;
  std::size_t candidates_ = 0;
  std::size_t map_entries_ = 0;
  std::vector<double> scratch_;  // so that each list of samples is allocated once, at its size
  std::string_view json_;
};

[[noreturn]] void throw_input_error(const FieldError& error) {
  // parse_enum and parse_timestamp, given no name, already begin with the colon.
  const std::string message = (error.path.empty() ? "document" : error.path) +
                              (error.cause.starts_with(": ") ? "" : ": ") + error.cause;
  if (error.limit) throw LimitError(message);
  throw InputError(message);
}

template <class T>
T parse(std::string& json, T (Reader::*read)(Value&)) {
  json.reserve(json.size() + simdjson::SIMDJSON_PADDING);
  const std::size_t start = json.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  try {
    try {
      limit_tokens(json);
      simdjson::ondemand::parser parser;
      simdjson::ondemand::document document =
          parser.iterate(json.data() + start, json.size() - start, json.capacity() - start);
      const std::size_t first = json.find_first_not_of(" \t\r\n", start);
      if (json[first] != '{')
        throw FieldError("must be a JSON object, found " + excerpt(json.substr(first, 40)));
      // The parser relies on the closing brace to stay inside the text.
      if (json[json.find_last_not_of(" \t\r\n")] != '}') {
        throw FieldError("is not valid JSON (it does not end with the closing brace; was it cut short?)");
      }
      Value root = document.get_value();
      Reader reader(json);
      T parsed = (reader.*read)(root);
      if (document.current_location().error() == simdjson::SUCCESS) {
        throw FieldError("is not valid JSON (more text follows the closing brace)");
      }
      return parsed;
    } catch (const simdjson::simdjson_error& error) {
      throw FieldError(fmt::format("is not valid JSON ({})", error.what()));
    }
  } catch (const FieldError& error) {
    throw_input_error(error);
  }
}

}  // namespace

Run parse_run(std::string json) {
  return parse(json, &Reader::run);
}

Result parse_result(std::string json) {
  return parse(json, &Reader::result);
}

}  // namespace convwatch
