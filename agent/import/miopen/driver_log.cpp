#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "agent/import/formats.h"
#include "agent/import/miopen/driver_builds.h"
#include "agent/import/miopen/driver_stream.h"
#include "agent/import/values.h"
#include "workloads/input/command_warnings.h"
#include "workloads/input/file.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

// What comes before a channel's name or a time, which differ between the lines of one process.
std::string_view steady_part(std::string_view prefix) {
  for (std::size_t at = 0; at < prefix.size(); ++at) {
    std::string_view rest = prefix.substr(at);
    if (rest.starts_with("<std")) return prefix.substr(0, at);
    input::consume(rest, "[");
    if (input::fits(rest, "99:99:99") || input::fits(rest, "9999-99-99")) return prefix.substr(0, at);
  }
  return prefix;
}

// What launchers put before each line of a process: "3: ", "[1,3]<stdout>:", "node7 | ". There are too many
// forms to list, so a label is whatever precedes both a command and a line of results. Line numbers and clock
// times differ between the two, and so are none; nor is mere punctuation, such as a bullet.
class Labels {
 public:
  explicit Labels(std::string_view text) {
    std::vector<std::string> commands;
    input::LineReader lines(text);
    while (const std::optional<input::Line> line = lines.next()) {
      if (const auto prefix = driver_output::prefix_of(line->text)) {
        const std::string_view label = steady_part(*prefix);
        if (label.size() <= kMaxBytes && !as_target_word(label).empty()) add(label);
      } else if (!driver_operation(line->text).empty() &&
                 command_source(line->text) == CommandSource::person) {
        commands.emplace_back(line->text.substr(0, kMaxBytes));
      }
    }
    std::set<std::string> of_commands;
    for (const std::string& command : commands) of_commands.emplace(of(command));
    labels_.clear();
    sizes_.clear();
    for (const std::string& label : of_commands) add(label);
  }

  // Empty for a line that has none.
  std::string_view of(std::string_view line) const {
    const auto size =
        std::ranges::find_if(sizes_, [&](std::size_t one) { return labels_.contains(line.substr(0, one)); });
    return size == sizes_.end() ? "" : line.substr(0, *size);
  }

 private:
  static constexpr std::size_t kMaxBytes = 300;

  void add(std::string_view label) {
    labels_.emplace(label);
    sizes_.insert(label.size());
  }

  std::set<std::string, std::less<>> labels_;
  std::set<std::size_t, std::greater<>> sizes_;
};

// The last number in a label.
std::string_view rank_in(std::string_view label) {
  label = label.substr(0, label.find_last_of("0123456789") + 1);
  return label.substr(label.find_last_not_of("0123456789") + 1);
}

// "srun: error: node1: task 3: Aborted", "process rank 3 with PID 0 on node1 exited on signal 11".
std::string_view rank_named_by(std::string_view message) {
  const std::string_view rest =
      input::after(message, "task ").value_or(input::after(message, "rank ").value_or(""));
  return rest.substr(0, rest.find_first_not_of("0123456789"));
}

class DriverLogReader {
 public:
  DriverLogReader(std::string_view text, input::Diagnostics& diagnostics)
      : diagnostics_(diagnostics), labels_(text) {}

  void read(input::Line line) {
    label_ = labels_.of(line.text);
    line.text.remove_prefix(label_.size());
    if (!input::consume(line.text, "<stdout>:")) input::consume(line.text, "<stderr>:");
    line.text = input::trim(line.text);
    DriverStream& stream = stream_of(label_);
    try {
      if (driver_operation(line.text).empty()) {
        const driver_output::Meaning meaning = driver_output::interpret(line.text);
        std::visit([&](const auto& one) { take(one, stream, line); }, meaning);
        if (!std::holds_alternative<driver_output::Unknown>(meaning)) last_known_line_ = line.number;
      } else if (command_source(line.text) != CommandSource::person) {
        has_commands_ = true;  // the library logs the calls of a run that has already begun
      } else if (const auto failure = driver_output::parse_failure_of_command(line.text)) {
        take_report_of_end(*failure, stream, line);
      } else if (!input::contains(line.text, "  Done  ")) {  // a shell's note on a background job
        begin_run(stream, line);
      }
    } catch (const LimitError&) {
      throw;
    } catch (const InputError& error) {
      diagnostics_.warn(line.number, std::string("skipped a line, as ") + error.what(), line.text);
    }
  }

  Imported finish(std::string_view path) {
    if (has_commands_ && !has_output_) {
      throw input::Diagnostics(path).error(
          "holds MIOpenDriver commands but none of their output; `convwatch-agent run` measures such a file");
    }
    std::vector<Imported> builds = builds_.take();
    std::vector<std::vector<DriverMeasurement>> measurements(builds.size());
    OriginCheck origins;
    for (const DriverRun& run : real_runs()) {
      for (const std::string& problem : run.command().problems) {
        if (!run.has_reports()) break;
        origins.add(fmt::format("{} {} {}", imported_key(run.command(), problem), run.build,
                                run.is_steered || run.command().forces_solver),
                    run.origin, run.line(), diagnostics_);
      }
      input::warn_of(run.command(), run.line(), diagnostics_);
      std::ranges::move(run.measurements(diagnostics_), std::back_inserter(measurements[run.build]));
    }
    for (std::size_t i = 0; i < builds.size(); ++i) {
      builds[i].results = merge_runs(std::move(measurements[i]), diagnostics_);
      builds[i].suite = input::suite_name_of(path, "miopen-driver");
      record(builds[i].environment, "library", "miopen");
    }
    std::erase_if(builds, [](const Imported& build) { return build.results.empty(); });
    if (builds.empty()) return {};
    std::ranges::stable_sort(builds, {}, &Imported::build_date);
    Imported newest = std::move(builds.back());
    builds.pop_back();
    newest.other_builds = std::move(builds);
    return newest;
  }

 private:
  DriverStream& stream_of(std::string_view label) {
    return streams_.try_emplace(std::string(label), diagnostics_).first->second;
  }

  // In the log's order, without the commands that were typed or listed before the driver ran them.
  std::vector<DriverRun> real_runs() {
    using LastLines = std::map<std::vector<std::string>, std::size_t>;
    LastLines in_log;
    std::vector<DriverRun> runs;
    // The stream without a label is last: a command typed there may be run by any rank.
    for (auto stream = streams_.rbegin(); stream != streams_.rend(); ++stream) {
      std::vector<DriverRun> own = stream->second.take_runs();
      LastLines in_stream;
      for (const DriverRun& run : own) {
        in_stream[run.command().problems] = run.line();
        in_log[run.command().problems] = std::max(in_log[run.command().problems], run.line());
      }
      const LastLines& last = stream->first.empty() ? in_log : in_stream;
      for (DriverRun& run : own) {
        const bool was_only_typed =
            !run.command().variables.empty() || last.at(run.command().problems) > run.line();
        if (run.has_output() || !was_only_typed) runs.push_back(std::move(run));
      }
    }
    std::ranges::stable_sort(runs, {}, &DriverRun::line);
    return runs;
  }

  void begin_run(DriverStream& stream, const input::Line& line) {
    has_commands_ = true;
    is_output_fenced_ = false;
    stream.settings.read(line, true);
    stream.shell.read(line, true);
    try {
      DriverRun run(parse_driver_command(line.text).value(), line.number);
      run.is_echo = !line.typed && line.text.starts_with("MIOpenDriver");
      run.is_steered = stream.settings.steer() || stream_of("").settings.steer();
      run.build = builds_.current();
      stream.shell.describe(run.origin);
      stream_of("").shell.describe(run.origin);
      run.origin.read_label(label_);
      if (line.quoted) run.origin.chosen["quotation mark"] = ">";
      stream.begin(std::move(run));
    } catch (const InputError& error) {
      // The driver's echo will show what the variables held.
      if (line.typed && input::contains(line.text, "$")) return stream.end();
      stream.skip_output();
      diagnostics_.warn(line.number, std::string("skipped a command and its output: ") + error.what());
    }
  }

  // "run.sh: line 4: 4242 Segmentation fault  MIOpenDriver conv ...". A shell quotes the command as the
  // script has it, variables and all.
  void take_report_of_end(driver_output::Failure failure, DriverStream& stream, const input::Line& line) {
    std::optional<DriverCommand> command;
    try {
      if (!input::contains(line.text, "$")) command = parse_driver_command(line.text);
    } catch (const UnsupportedCommand&) {
      return begin_run(stream, line);
    } catch (const InputError&) {  // so it names no problem
    }
    if (!command) return take(failure, stream, line);
    has_output_ = true;
    DriverRun* run = stream.find(*command);
    for (auto other = streams_.begin(); run == nullptr && other != streams_.end(); ++other)
      run = other->second.find(*command);
    if (run == nullptr) {  // it died before its echo was written
      begin_run(stream, line);
      run = stream.current();
    }
    run->add(failure, line.text);
    stream.settings.note_output();
  }

  // A launcher's own messages have no label. They speak of the rank that they name, or of those still at
  // work.
  std::vector<DriverStream*> subjects_of(std::string_view message) {
    std::vector<DriverStream*> named;
    std::vector<DriverStream*> at_work;
    std::vector<DriverStream*> all;
    for (auto& [label, stream] : streams_) {
      const DriverRun* run = stream.current();
      if (run == nullptr) continue;
      all.push_back(&stream);
      if (!rank_in(label).empty() && rank_in(label) == rank_named_by(message)) named.push_back(&stream);
      if (run->awaits_time() || run->awaits_verdict()) at_work.push_back(&stream);
    }
    return named.size() == 1 ? named : all.size() == 1 ? all : at_work;
  }

  // What a person wrote around a log. It is outside the log's code block or is a sentence, and is both if
  // the run has not finished.
  bool is_prose(DriverStream& stream, const input::Line& line) const {
    const DriverRun* run = stream.current();
    const bool is_outside = is_output_fenced_ && !line.fenced;
    const bool is_sentence = run != nullptr && run->has_reports() && driver_output::is_sentence(line.text);
    return run == nullptr || run->is_finished() ? is_outside || is_sentence : is_outside && is_sentence;
  }

  void take(driver_output::Failure failure, DriverStream& stream, const input::Line& line) {
    if (is_prose(stream, line)) {
      return diagnostics_.warn(line.number, "took a line that speaks of a failure for prose, not for output",
                               line.text);
    }
    // A typed line only speaks of failures, as in `grep Aborted log`, unless it is a quotation's.
    if (line.typed && input::contains_any(line.text, {"grep ", "echo ", "trap "})) return;
    has_output_ = true;
    if (&stream != &stream_of("") || streams_.size() == 1) return stream.add(failure, line);
    const std::vector<DriverStream*> subjects = subjects_of(line.text);
    for (DriverStream* subject : subjects) subject->add(failure, line);
    if (subjects.empty())
      diagnostics_.warn(line.number, "skipped a failure that no command can be blamed for", line.text);
  }

  // A report, a heading or the like, which belongs to one run.
  template <class Output>
  void take(const Output& output, DriverStream& stream, const input::Line& line) {
    note_output(stream, line);
    stream.add(output, line);
  }

  void take(const driver_output::Machine& machine, DriverStream& stream, const input::Line& line) {
    builds_.read(machine, line.number, diagnostics_);
    if (DriverRun* run = stream.current(); run != nullptr && !run->has_reports()) {
      run->build = builds_.current();
      run->origin.read(machine);
    }
  }

  void take(driver_output::Chatter, DriverStream& stream, const input::Line& line) {
    if (DriverRun* run = stream.current()) run->origin.read_library_message(line.text);
  }

  void take(driver_output::Unknown, DriverStream& stream, const input::Line& line) {
    stream.settings.read(line, false);
    stream.shell.read(line, false);
    if (line.typed) stream.end_if_finished();
    if (line.typed || stream.is_skipping() || line.text.empty()) return;
    if (DriverRun* run = stream.current(); run != nullptr && line.number == last_known_line_ + 1 &&
                                           line.fenced == is_output_fenced_ &&
                                           !driver_output::is_sentence(line.text))
      run->add_unknown(line.text);
    diagnostics_.warn(line.number, "skipped a line that is not known as MIOpenDriver's", line.text);
  }

  void note_output(DriverStream& stream, const input::Line& line) {
    has_output_ = true;
    is_output_fenced_ = line.fenced;
    stream.shell.note_output();
    stream_of("").shell.note_output();
    stream_of("").settings.note_output();
  }

  input::Diagnostics& diagnostics_;
  Labels labels_;
  std::map<std::string, DriverStream> streams_;  // by label
  DriverBuilds builds_;
  std::string label_;  // of the present line
  std::size_t last_known_line_ = 0;
  bool is_output_fenced_ = false;  // of the last run
  bool has_commands_ = false;
  bool has_output_ = false;
};

}  // namespace

Imported read_driver_log(std::string_view text, std::string_view path, input::Diagnostics& diagnostics) {
  DriverLogReader reader(text, diagnostics);
  input::LineReader lines(text);
  while (const std::optional<input::Line> line = lines.next()) reader.read(*line);
  return reader.finish(path);
}

}  // namespace convwatch::agent
