#pragma once

#include <functional>
#include <optional>
#include <span>

#include "agent/client/courier.h"
#include "agent/gate/assessment.h"

namespace convwatch::agent {

// The CI gate. It takes runs to the server if there is one, has suspects measured again, and decides.
class Gate {
 public:
  // Measures these problems again, as a partial run of the same build; gives nothing when it has done enough.
  using Rerun = std::function<std::optional<Run>(const std::vector<std::string>& problems)>;

  enum class Outcome { pass, fail, undecided };

  // `say` gets each warning.
  Gate(std::optional<FailOn> fail_on, Courier::Say say) : fail_on_(fail_on), say_(std::move(say)) {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  // The other arguments are the courier's.
  void use_server(Http server, const std::filesystem::path& spool, int retries,
                  const std::atomic<bool>& interrupted);
  bool has_server() const { return server_.has_value(); }

  // `json` is the run's document. What these two give is valid until either is called again.
  const JudgedRun& judge(Run run, std::string_view json, const Rerun& rerun);
  // Delivers the runs that wait in the spool. It needs a server.
  std::span<const JudgedRun> judge_spool();

  // A step that throws a std::runtime_error is reported, leaves the gate undecided, and gives false.
  bool attempt(const std::function<void()>& step);

  std::span<const JudgedRun> runs() const { return runs_; }
  Outcome outcome() const;

 private:
  Assessment submit(const Run& run, std::string_view json, const Rerun& rerun);
  void find_still_open(const Run& run, Assessment& assessment) const;
  void explain(Assessment& assessment) const;
  void conclude(Run run, std::optional<Assessment> assessment);

  std::optional<FailOn> fail_on_;
  Courier::Say say_;
  std::optional<Http> server_;
  std::optional<Courier> courier_;
  std::vector<JudgedRun> runs_;
  bool undecided_ = false;
};

}  // namespace convwatch::agent
