#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>

#include "agent/client/courier.h"
#include "agent/gate/assessment.h"

namespace convwatch::agent {

// The CI gate. It takes runs to the server if there is one, has suspects measured again, and decides.
class Gate {
 public:
  // Measures these problems again, as partial runs of the same build; gives none when it has done enough.
  using Rerun = std::function<std::vector<Run>(const std::set<std::string>& problems)>;

  // Measures these slowdowns against the last good build, as more runs of the same build.
  using AskControl = std::function<std::vector<Run>(std::span<const Finding> slowdowns)>;

  // `say` gets each warning.
  Gate(std::optional<FailOn> fail_on, Courier::Say say) : fail_on_(fail_on), say_(std::move(say)) {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  // The other arguments are the courier's.
  void use_server(Http server, const std::filesystem::path& spool, int retries,
                  const std::atomic<bool>& interrupted);
  void use_control(AskControl control) { control_ = std::move(control); }
  bool has_server() const { return server_.has_value(); }

  // Judges at least one run, each of another suite of one build. `documents` holds their JSON. What these two
  // give is valid until either is called again.
  std::span<const JudgedRun> judge(std::vector<Run> runs, std::span<const std::string_view> documents,
                                   const Rerun& rerun);
  // Delivers the runs that wait in the spool. It needs a server.
  std::span<const JudgedRun> judge_spool();

  // For runs of one build: gives each its step time, and the change where the server tells.
  void find_step_times();

  // Work that was left undone is said at once, and leaves the gate undecided.
  void tell_gap(std::string gap);
  std::vector<std::string> gaps() const;

  // Said at once, and kept for the reports.
  void warn(std::string warning) { say_(warnings_.emplace_back(std::move(warning))); }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // A step that throws a std::runtime_error is a gap, and gives false.
  bool attempt(const std::function<void()>& step);

  std::span<const JudgedRun> runs() const { return runs_; }
  bool objects() const;  // to some run, whatever the gaps

 private:
  std::vector<std::optional<Receipt>> deliver(std::span<const std::string_view> documents);
  void submit(std::span<JudgedRun> runs, std::span<const std::string_view> documents);
  bool submit_more(std::span<JudgedRun> runs, std::span<const Run> more);  // whether all arrived
  void settle_by_control(std::span<JudgedRun> runs);
  void settle_suspects(std::span<JudgedRun> runs, const Rerun& rerun);
  void explain(std::span<JudgedRun> runs) const;
  void conclude(std::span<JudgedRun> runs);

  std::optional<FailOn> fail_on_;
  Courier::Say say_;
  AskControl control_;
  std::optional<Http> server_;
  std::optional<Courier> courier_;
  std::vector<JudgedRun> runs_;
  std::set<std::string> sent_;  // the ids of those runs and their reruns
  std::vector<std::string> gaps_;
  std::size_t undelivered_ = 0;  // runs, which are one more gap
  std::vector<std::string> warnings_;
};

}  // namespace convwatch::agent
