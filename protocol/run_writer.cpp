#include <cmath>

#include "protocol/run_json.h"

namespace convwatch {
namespace {

// Writes one JSON object. Empty strings, maps and lists are left out.
class Object {
 public:
  explicit Object(std::string& out) : out_(out) { out_ += '{'; }
  void close() { out_ += '}'; }

  // The text, ready for the field's value.
  std::string& field(std::string_view name) {
    if (!empty_) out_ += ',';
    empty_ = false;
    append_json_string(out_, name);
    return out_ += ':';
  }

  void text(std::string_view name, std::string_view value) {
    if (!value.empty()) append_json_string(field(name), value);
  }
  void number(std::string_view name, double value) { append_json_number(field(name), value); }
  void integer(std::string_view name, std::int64_t value) { field(name) += std::to_string(value); }

  void map(std::string_view name, const StringMap& values) {
    if (values.empty()) return;
    Object inner(field(name));
    for (const auto& [key, value] : values) append_json_string(inner.field(key), value);
    inner.close();
  }

  template <class T, class Append>
  void list(std::string_view name, const std::vector<T>& values, Append append) {
    if (values.empty()) return;
    field(name);
    for (const T& value : values) append(out_ += &value == values.data() ? '[' : ',', value);
    out_ += ']';
  }

  void unknown(const UnknownFields& fields) {
    for (const auto& [name, json] : fields) field(name) += json;
  }

 private:
  std::string& out_;
  bool empty_ = true;
};

void write_measurement(Object& object, const Measurement& measurement) {
  object.text("status", name_of(measurement.status));
  if (measurement.solver != Solver{}) {
    Object solver(object.field("solver"));
    solver.text("id", measurement.solver.id);
    solver.text("name", measurement.solver.name);
    solver.text("config", measurement.solver.config);
    solver.close();
  }
  object.list("time_ms", measurement.time_ms, append_json_number);
  if (measurement.error) {
    Object error(object.field("error"));
    error.text("metric", name_of(measurement.error->metric));
    error.number("value", measurement.error->value);
    error.close();
  }
  object.text("detail", measurement.detail);
}

void append_candidate(std::string& out, const Measurement& candidate) {
  Object object(out);
  write_measurement(object, candidate);
  object.close();
}

void append_check(std::string& out, const Check& check) {
  Object object(out);
  object.text("method", name_of(check.method));
  object.number("share", check.share);
  object.number("worst", check.worst);
  object.close();
}

void append_diagnosis(std::string& out, const Diagnosis& diagnosis) {
  Object object(out);
  object.number("bad_share", diagnosis.bad_share);
  if (diagnosis.first_bad_index) object.integer("first_bad_index", *diagnosis.first_bad_index);
  object.text("boundary", diagnosis.boundary);
  object.integer("unwritten", diagnosis.unwritten);
  object.integer("guard_bytes", diagnosis.guard_bytes);
  if (diagnosis.scale && std::isfinite(*diagnosis.scale)) object.number("scale", *diagnosis.scale);
  object.close();
}

void append_build(std::string& out, const Build& build) {
  Object object(out);
  object.text("label", build.label);
  object.text("date", format_timestamp(build.date));
  object.text("commit", build.commit);
  object.text("repository", build.repository);
  object.text("base", build.base);
  object.close();
}

}  // namespace

void append_json(std::string& out, const Result& result) {
  Object object(out);
  object.text("problem", result.problem);
  object.text("layer", result.layer);
  object.integer("count", result.count);
  write_measurement(object, result);
  if (result.check) append_check(object.field("check"), *result.check);
  if (result.diagnosis) append_diagnosis(object.field("diagnosis"), *result.diagnosis);
  object.text("reproduce", result.reproduce);
  object.map("conditions", result.conditions);
  object.list("candidates", result.candidates, append_candidate);
  object.unknown(result.unknown);
  object.close();
}

std::string to_json(const Run& run) {
  std::string out;
  Object object(out);
  object.integer("format", kRunFormat);
  object.text("id", run.id);
  object.text("target", run.target);
  object.text("suite", run.suite);
  object.text("branch", run.branch);
  object.field("partial") += run.partial ? "true" : "false";
  append_build(object.field("build"), run.build);
  object.map("environment", run.environment);
  object.unknown(run.unknown);
  object.field("results") += '[';
  for (const Result& result : run.results)
    append_json(out += &result == run.results.data() ? "\n" : ",\n", result);
  out += "\n]";
  object.close();
  out += '\n';
  return out;
}

}  // namespace convwatch
