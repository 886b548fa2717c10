#include "agent/import/benchmark_document.h"

#include <fmt/format.h>

#include <sstream>

#include "protocol/run.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

using foreign_json::Json;

// What can follow the end of an entry, as opposed to what the program or its shell printed there.
bool goes_on_as_json(std::string_view text) {
  return text.empty() || text.find_first_of("{}],\"") == 0 || text.starts_with("[[") ||
         text.starts_with("/*");
}

// The text from the first line that opens an object, without other programs' lines between the entries and
// after the last. Lines keep their numbers.
std::string json_lines(std::string_view text, input::Diagnostics& diagnostics) {
  std::string json;
  std::size_t number = 1;
  input::LineReader lines(text);
  while (const std::optional<input::Line> line = lines.next()) {
    const bool is_between =
        json.ends_with('}') || json.ends_with("},") || json.ends_with("\"benchmarks\": [");
    std::string_view kept = line->text;
    // The reporter leaves the line of an entry's last brace open.
    if (!json.empty() && kept.starts_with('}') && !goes_on_as_json(input::trim(kept.substr(1)))) kept = "}";
    if (json.empty() ? !kept.starts_with('{') : is_between && !goes_on_as_json(kept)) kept = "";
    if (kept.size() < line->text.size() && !line->typed) {
      diagnostics.warn(line->number, "skipped a line outside the JSON", line->text.substr(kept.size()));
    }
    if (kept.empty()) continue;
    json.append(line->number - std::exchange(number, line->number), '\n')
        .append(clean_text(kept, kept.size()));
  }
  if (json.empty()) throw diagnostics.error("holds no JSON object");
  return foreign_json::with_null_for_non_finite(json);
}

// Whether the text holds the end of the list of benchmarks, or more of its entries.
bool goes_on_as_document(std::string_view text) {
  for (auto at = text.find(']'); at != std::string_view::npos; at = text.find(']', at + 1)) {
    if (input::trim(text.substr(at + 1), " \t\n").starts_with('}')) return true;
  }
  return input::contains(text, "\"real_time\":");
}

// By events, since a file may end anywhere, and so that the time is linear in its entries.
class Reader final : public nlohmann::json_sax<Json> {
 public:
  Reader(std::string json, input::Diagnostics& diagnostics, const TakeEntry& take)
      : in_(std::move(json)), diagnostics_(diagnostics), take_(take) {}

  BenchmarkDocument read() {
    Json::sax_parse(in_, this, Json::input_format_t::json, false, true);
    if (!has_entries_) throw diagnostics_.error(R"(has no "benchmarks" array)");
    const std::size_t line = line_reached();
    const std::string_view rest = input::trim(in_.view().substr(counted_), " \t\n");
    if (input::contains(rest, "\"benchmarks\"")) {
      throw diagnostics_.error(line, "a second document follows the first; import each as a file of its own");
    }
    if (!rest.empty() && !document_.is_cut_short)
      diagnostics_.warn(line, "skipped what follows the JSON", rest);
    return std::move(document_);
  }

  bool null() override { return value(nullptr); }
  bool boolean(bool flag) override { return value(flag); }
  bool number_integer(number_integer_t number) override { return value(number); }
  bool number_unsigned(number_unsigned_t number) override { return value(number); }
  bool number_float(number_float_t number, const string_t&) override { return value(number); }
  bool string(string_t& text) override { return value(std::move(text)); }
  bool binary(binary_t&) override { return true; }

  bool key(string_t& name) override {
    if (depth_ == 1) section_ = name;
    key_ = std::move(name);
    return true;
  }

  bool start_object(std::size_t) override {
    if (in_entries_ && depth_ == 2) {
      entry_ = Json::object();
      entry_line_ = line_reached();
    }
    return descend();
  }

  bool end_object() override {
    if (--depth_ == 2 && in_entries_) {
      take_(entry_, entry_line_);
      ++entries_;
    }
    return true;
  }

  bool start_array(std::size_t) override {
    if (depth_ == 1 && section_ == "benchmarks") has_entries_ = in_entries_ = true;
    return descend();
  }

  bool end_array() override {
    if (--depth_ == 1) in_entries_ = false;
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    const std::size_t line = line_reached();
    if (!has_entries_ ||
        goes_on_as_document(in_.view().substr(counted_ - std::min<std::size_t>(counted_, 1)))) {
      const std::string_view cause = input::after(error.what(), " - ").value_or(error.what());
      throw diagnostics_.error(line, "is not valid JSON: " + one_line(clean_text(cause, 200)));
    }
    document_.is_cut_short = in_entries_;
    diagnostics_.warn(
        line, in_entries_
                  ? "the file is cut short, as by a crash; the benchmarks that had finished are a partial run"
                  : "the JSON is damaged after its last benchmark");
    return false;
  }

 private:
  bool value(Json json) {
    if (in_entries_ && depth_ == 2)
      throw diagnostics_.error(fmt::format("benchmarks[{}] is not an object", entries_));
    if (in_entries_ && depth_ == 3) {
      entry_[key_] = std::move(json);
    } else if (section_ == "context" && depth_ == 2) {
      document_.context[key_] = std::move(json);
    }
    return true;
  }

  bool descend() {
    if (++depth_ > run_limits::kDepth) throw diagnostics_.error(line_reached(), "is nested too deeply");
    return true;
  }

  std::size_t line_reached() {
    const auto at = static_cast<std::size_t>(in_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    line_ += std::ranges::count(in_.view().substr(counted_, at - counted_), '\n');
    counted_ = at;
    return line_;
  }

  std::istringstream in_;
  input::Diagnostics& diagnostics_;
  const TakeEntry& take_;
  BenchmarkDocument document_;

  std::size_t line_ = 1;
  std::size_t counted_ = 0;  // the bytes whose lines are in line_
  std::size_t depth_ = 0;
  std::string section_;
  std::string key_;
  bool has_entries_ = false;
  bool in_entries_ = false;
  std::size_t entries_ = 0;
  Json entry_ = Json::object();
  std::size_t entry_line_ = 0;
};

}  // namespace

BenchmarkDocument read_benchmark_document(std::string_view text, input::Diagnostics& diagnostics,
                                          const TakeEntry& take) {
  return Reader(json_lines(text, diagnostics), diagnostics, take).read();
}

}  // namespace convwatch::agent
