#pragma once

#include <functional>

#include "agent/cli/commands.h"
#include "agent/client/courier.h"
#include "agent/report/junit.h"

namespace convwatch::agent {

// The server that the flags name, with the token from CONVWATCH_TOKEN.
Http connect(const ServerOptions& server);

// All that happens to a finished run: the file, the server, the reports and the exit code.
// A step that fails is reported and does not stop the others.
class Publisher {
 public:
  // Measures these problems again, as a partial run of the same build; gives nothing when it has done enough.
  using Rerun = std::function<std::optional<Run>(const std::vector<std::string>& problems)>;

  // Throws InputError for a destination that cannot work, so make it before measuring.
  explicit Publisher(Destination destination);

  // For people: standard output, unless a file for programs goes there.
  void show(std::string_view text) const;

  // `json` is the run's document. `shown` is printed once that is in its file.
  void publish(Run run, std::string_view json, std::string_view shown, const Rerun& rerun = {});

  void send_spool();

  // Writes the reports.
  Exit finish();

 private:
  bool attempt(const std::function<void()>& step);
  Judgement submit(const Run& run, std::string_view json, const Rerun& rerun);
  void find_still_open(const Run& run, Judgement& judgement) const;
  void explain(Judgement& judgement) const;
  void conclude(Run run, std::optional<Judgement> judgement);

  Destination destination_;
  std::optional<Http> server_;
  std::optional<Courier> courier_;
  std::vector<JudgedRun> runs_;
  bool failed_ = false;
};

}  // namespace convwatch::agent
