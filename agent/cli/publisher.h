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
  // Throws InputError for a destination that cannot work, so make it before measuring.
  explicit Publisher(Destination destination);

  // For people: standard output, unless a file for programs goes there.
  void show(std::string_view text) const;

  // `json` is the run's document. `shown` is printed once that is in its file.
  void publish(Run run, std::string_view json, std::string_view shown, const Gate::Rerun& rerun = {});

  void send_spool();

  // Writes the reports.
  Exit finish();

 private:
  void show_verdict(const JudgedRun& judged) const;

  Destination destination_;
  Gate gate_;
};

}  // namespace convwatch::agent
