#pragma once

#include "agent/cli/commands.h"
#include "agent/gate/gate.h"

namespace convwatch::agent {

// The server that the flags name, with the token from CONVWATCH_TOKEN.
Http connect(const ServerOptions& server);

// All that happens to a finished run: the files, the gate, the reports and the exit code.
// A step that fails is reported and does not stop the others.
class Publisher {
 public:
  // run: each run has its own report. night: the runs of one build share one, and --out names a folder.
  enum class Scope { run, night };

  // Throws InputError for a destination that cannot work, so make it before measuring.
  explicit Publisher(Destination destination, Scope scope = Scope::run);

  // For people: standard output, unless a file for programs goes there.
  void show(std::string_view text) const;

  // Said at once, and again at the head of the Markdown.
  void warn(std::string warning) { gate_.warn(std::move(warning)); }

  // The same for work that was left undone, which is also an error in JUnit, and exit code 3.
  void tell_gap(std::string gap) { gate_.tell_gap(std::move(gap)); }

  // `json` is the run's document. `shown` is printed once that is in its file.
  void publish(Run run, std::string_view json, std::string_view shown);

  // The same for a text that is printed once the server has answered, and so can tell baselines.
  using Describe = std::function<std::string(const JudgedRun&)>;
  void publish(Run run, std::string_view json, const Describe& describe, const Gate::Rerun& rerun);

  // The same for Scope::night, once. `all` holds each problem's result once.
  void publish_night(std::vector<Run> runs, const Run& all, std::string_view shown, const Gate::Rerun& rerun);

  void use_control(Gate::AskControl control) { gate_.use_control(std::move(control)); }

  void send_spool();

  bool fails() const { return gate_.objects(); }

  // Writes the reports.
  Exit finish();

 private:
  void write_document(const std::string& path, std::string_view json);
  void write_benchmark_json(const Run& run);
  void write_files(const Run& run, std::string_view json);
  const JudgedRun& judge(Run run, std::string_view json, const Gate::Rerun& rerun);
  bool has_baselines();
  void show_verdict(const JudgedRun& judged) const;
  std::string markdown_report() const;

  Destination destination_;
  Gate gate_;
  std::optional<Run> night_;  // `all`
};

}  // namespace convwatch::agent
