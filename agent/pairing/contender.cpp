#include "agent/pairing/contender.h"

#include <algorithm>

#include "agent/runner/selection.h"
#include "protocol/statistics.h"

namespace convwatch::agent::pairing {
namespace {

// Enough to learn how long a launch takes, and for a later launch than the first to be checked.
constexpr std::chrono::duration<double> kVerifyingSamples{1e-4};

}  // namespace

Contender::Contender(std::string problem, Selection selection, JobOptions job, bool times_wrong_results)
    : problem_(std::move(problem)),
      selection_(selection),
      job_(std::move(job)),
      times_wrong_results_(times_wrong_results) {}

Reply Contender::ask(Supervisor& worker, Request request) {
  if (request.action != Action::measure) return worker.ask(request);
  const auto is_asked = [&](const Pick& pick) { return pick.verified.solver == request.solver; };
  pick_ = static_cast<std::size_t>(std::ranges::find_if(picks_, is_asked) - picks_.begin());
  if (pick_ < picks_.size()) {
    request.action = Action::turn;
    return worker.ask(request);
  }
  // These samples are not judged, so they need not wait for a calm card, which the other workers would deny.
  request.options.sample_budget = kVerifyingSamples;
  request.options.hopeless_ms = 0;
  Reply reply = worker.ask(request);
  if (const auto* measured = std::get_if<Measured>(&reply)) picks_.push_back({measured->result});
  return reply;
}

bool Contender::enter(Supervisor& worker) {
  Result result = select_and_measure([&](const Request& request) { return ask(worker, request); }, problem_,
                                     selection_, job_);
  const bool timed = result.status == Status::ok || (times_wrong_results_ && result.status == Status::wrong);
  if (!timed || result.time_ms.empty()) {
    failure_ = std::move(result);
    return false;
  }
  ++picks_.at(pick_).processes;
  shortage_ = result.conditions["passed_over"];
  samples_ms_.clear();
  return true;
}

bool Contender::take_turn(Supervisor& worker, int samples, double expected_ms) {
  const Reply reply = worker.ask({.action = Action::turn,
                                  .problem = problem_,
                                  .options = job_,
                                  .solver = solver(),
                                  .samples = samples,
                                  .expected_ms = expected_ms});
  if (const auto* failed = std::get_if<Failed>(&reply)) {
    fail(failed->status, failed->cause);
    return false;
  }
  std::ranges::copy(std::get<Measured>(reply).result.time_ms, std::back_inserter(samples_ms_));
  return true;
}

double Contender::leave() {
  return process_ms_.emplace_back(median(samples_ms_));
}

double Contender::expected_ms() const {
  return median(process_ms_.empty() ? picks_.at(pick_).verified.time_ms : process_ms_);
}

void Contender::fail(Status status, const std::string& cause) {
  failure_ = Result{{.status = status, .solver = solver(), .detail = cause}, problem_};
}

std::optional<Result> Contender::result() const {
  if (failure_ || picks_.empty()) return failure_;
  const auto weight = [](const Pick& pick) {
    return std::pair(pick.verified.status == Status::wrong, pick.processes);
  };
  Result result = std::ranges::max_element(picks_, {}, weight)->verified;
  if (!process_ms_.empty()) result.time_ms = process_ms_;
  result.conditions.clear();
  return result;
}

}  // namespace convwatch::agent::pairing
