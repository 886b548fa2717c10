#pragma once

#include <optional>
#include <span>

#include "agent/client/answers.h"
#include "protocol/fault.h"

// What a run's results and the server's answers add up to.
namespace convwatch::agent {

enum class FailOn { fresh, suspect, open, never };

constexpr auto names_of(FailOn) {
  return std::array{"new", "suspect", "open", "never"};
}

// The server's view of a run, after any reruns.
struct Assessment {
  std::string url;
  Caveats caveats;
  std::vector<Finding> findings;    // those that the run and its reruns raised, confirmed or fixed
  std::vector<Finding> still_open;  // earlier alarms on the run's problems; only sought for FailOn::open
  std::vector<std::pair<std::int64_t, Incident>> incidents;  // of both, where the token may read them

  // A later word on a finding replaces the earlier one. A problem may have several findings of one kind, such
  // as a spike on top of a step, and the end of one says nothing of the others.
  void add(const Receipt& receipt);
  // For the answer to a further run of the suite, before it is added. That lists all news of the build on the
  // run's problems, so what it leaves out has been taken back: an alarm is a suspicion again, as it was
  // before this build, and a fix or a note is void.
  void retract(const Run& further, const Receipt& receipt);
  // As add(), for the answer to another suite of the build, which adds no finding.
  void follow(const Receipt& receipt);
  Verdict verdict() const;
};

// Every result is a skip, or there is none.
bool measured_nothing(const Run& run);

// Count times median, over the results that are ok.
double step_ms(const Run& run);

// One reason for the gate to fail.
struct Objection {
  std::string problem;
  std::string kind;
  std::string message;
};

// Without `fail_on`: new regressions, and every wrong result however old.
// Without `assessment` nothing says what is new, so every fault counts.
// A result that was not verified always counts, since it may hide a new one.
std::vector<Objection> objections(std::span<const Result> results,
                                  const std::optional<Assessment>& assessment, std::optional<FailOn> fail_on);

struct JudgedRun {
  Run run;
  std::optional<Assessment> assessment;
  std::vector<Objection> objections;
  std::optional<StepTime> step;  // in a night of several suites
};

// Why a verdict other than fail is less than it seems.
enum class Reservation {
  standing,
  unverified,
  nothing_measured,
  no_time_judged,
  unknown_base,
  undelivered,
  partial
};

constexpr auto names_of(Reservation) {
  return std::array{"regressions still open", "results not verified", "nothing measured",
                    "no time judged",         "an unknown base",      "no answer from the server",
                    "only some layers run"};
}

std::vector<Reservation> reservations_of(const JudgedRun& judged);

// What the server judged the time of the run's result at `position` against, if that result is ok.
std::optional<double> baseline_of(const JudgedRun& judged, std::size_t position);

// Why the run's times were not all judged against the base that it asked for; empty if they were.
std::string lack_of_baseline(const JudgedRun& judged);

}  // namespace convwatch::agent
