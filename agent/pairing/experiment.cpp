#include "agent/pairing/experiment.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <span>
#include <thread>

#include "agent/pairing/contender.h"
#include "agent/pairing/seat.h"

namespace convwatch::agent::pairing {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds kDefaultBudget{18};
constexpr std::size_t kMostPairs = 1000;

// A pair that waits holds no tensors, but its contexts take a gigabyte or so, which the one that runs may
// need.
constexpr std::size_t kMostPairsAtOnce = 8;
constexpr double kDeviceBytesPerPair = 8e9;
constexpr std::size_t kPlannedAtOnce = 256;

// Of a process. A longer launch averages out by itself what short ones need several samples and turns for.
constexpr int kSamples = 4;
constexpr double kOneSampleMs = 5;
constexpr double kOneTurnMs = 50;

// How a side is sampled shifts its time a little. So both are sampled alike, unless they are further apart
// than a disturbed guess at their times could make them seem.
constexpr double kAlike = 4;

constexpr std::size_t kBase = 0;
constexpr std::size_t kHead = 1;

std::size_t cpus() {
  return std::max(std::thread::hardware_concurrency(), 1U);
}

JobOptions job_of(const Side& side, const std::string& problem) {
  JobOptions job = side.job;
  job.all_solvers = false;
  if (const auto solver = side.solvers.find(problem); solver != side.solvers.end()) {
    job.solver = solver->second;
    job.denied_solvers.clear();
  }
  return job;
}

// Pairs of workers that start and end together, since either would disturb a sample.
struct Batch {
  std::size_t earlier_pairs = 0;
  std::deque<Seat> seats;  // in the order of their start

  ~Batch() {
    for (Seat& seat : seats) seat.dismiss();
  }
  std::size_t pairs() const { return seats.size() / 2; }

  // Who starts first may get the better CPU or memory. That changes every other pair, so that it is
  // independent of who takes the first turn.
  std::size_t starter(std::size_t pair) const { return (earlier_pairs + pair) / 2 % 2; }
  const Seat& seat(std::size_t pair, std::size_t side) const {
    return seats[2 * pair + (side ^ starter(pair))];
  }
};

using Workers = std::array<Supervisor*, 2>;

class Session {
 public:
  Session(const Experiment& experiment, const std::atomic<bool>& interrupted)
      : experiment_(experiment),
        interrupted_(interrupted),
        sides_{experiment.base, experiment.head},
        ledger_(experiment.questions),
        wanted_(ledger_.wanted()) {
    for (const Layer& layer : experiment.layers) {
      const auto contender = [&](const Side& side) {
        return Contender(layer.problem, side.setup.selection, job_of(side, layer.problem),
                         experiment.times_wrong_results);
      };
      contenders_.push_back({contender(sides_[kBase]), contender(sides_[kHead])});
    }
  }

  Answer run() {
    try {
      while (!wanted_.empty() && answer_.pairs < kMostPairs &&
             !is_late(start_per_pair_ * batch_size() + pair_time()))
        run_batch();
    } catch (const Interrupted&) {
      answer_.cut_short = "interrupted";
    } catch (const CannotRun& error) {
      if (answer_.backend == Backend::automatic) throw;
      answer_.cut_short = error.what();
    }
    for (std::size_t layer = 0; layer < contenders_.size(); ++layer)
      answer_.layers.push_back({result_of(layer, kBase), result_of(layer, kHead), ledger_.of_layer(layer)});
    for (std::size_t model = 0; model < experiment_.questions.models.size(); ++model)
      answer_.models.push_back(ledger_.of_model(model));
    answer_.elapsed = Clock::now() - start_;
    return std::move(answer_);
  }

 private:
  // Whether more work of this length would overrun the budget.
  bool is_late(Seconds work) const {
    const std::size_t owed = experiment_.budget ? kFewestPairs : ledger_.first_full_look();
    return answer_.pairs >= owed &&
           Clock::now() - start_ + work > experiment_.budget.value_or(kDefaultBudget);
  }

  Request plan_ahead(std::size_t side, std::size_t from, std::size_t threads) const {
    const Side& own = sides_[side];
    const bool searches = own.setup.selection == Selection::find && own.job.solver.empty();
    Request request{.action = searches ? Action::plan_all : Action::plan_picks,
                    .options = own.job,
                    .threads = static_cast<int>(std::clamp<std::size_t>(threads, 1, 2 * kMostPairsAtOnce))};
    for (std::size_t i = from; i < std::min(from + kPlannedAtOnce, wanted_.size()); ++i)
      request.upcoming.push_back(experiment_.layers[wanted_[i]].problem);
    return request;
  }

  std::size_t batch_size() const {
    return std::min(std::max(next_look(answer_.pairs), ledger_.first_full_look()) - answer_.pairs, at_once_);
  }

  // A guess for the next pair, from what its layers took the time before.
  Seconds pair_time() const {
    Seconds sum{};
    for (const std::size_t layer : wanted_) sum += layer_times_[layer];
    return sum;
  }

  void start(Batch& batch) {
    while (batch.pairs() < batch_size()) {
      const std::size_t starter = batch.starter(batch.pairs());
      for (const std::size_t side : {starter, 1 - starter})
        batch.seats.emplace_back(sides_[side].setup, plan_ahead(side, 0, cpus() / (2 * batch_size())),
                                 interrupted_);
      if (answer_.backend == Backend::automatic)
        meet(batch.seat(0, kBase).started(), batch.seat(0, kHead).started());
    }
    for (const Seat& seat : batch.seats) seat.worker();
  }

  // Learns from the first pair what the others need.
  void meet(const Seat::Started& base, const Seat::Started& head) {
    StringMap& facts = answer_.base_environment = base.environment;
    answer_.head_environment = head.environment;
    if (facts["device_id"] != answer_.head_environment["device_id"]) {
      throw InputError(fmt::format("both sides must run on one card, but the base has {} and the head {}",
                                   excerpt(facts["device_id"]),
                                   excerpt(answer_.head_environment["device_id"])));
    }
    sides_[kBase].setup.backend = base.backend;
    sides_[kHead].setup.backend = answer_.backend = head.backend;
    answer_.warnings = base.warnings;
    answer_.warnings.insert(answer_.warnings.end(), head.warnings.begin(), head.warnings.end());
    const double room = std::strtod(facts["device_memory_bytes"].c_str(), nullptr) / kDeviceBytesPerPair;
    at_once_ = static_cast<std::size_t>(std::clamp(room, 1.0, static_cast<double>(at_once_)));
  }

  void run_batch() {
    const auto begun = Clock::now();
    Batch batch{.earlier_pairs = answer_.pairs};
    start(batch);
    start_per_pair_ = Seconds(Clock::now() - begun) / batch.pairs();
    for (std::size_t pair = 0; pair < batch.pairs() && !wanted_.empty() && !is_late(pair_time()); ++pair) {
      run_pair({&batch.seat(pair, kBase).worker(), &batch.seat(pair, kHead).worker()});
      if (const std::size_t before = answer_.pairs++; answer_.pairs < next_look(before)) continue;
      wanted_ = ledger_.wanted();
      if (experiment_.on_look) experiment_.on_look(answer_.pairs, wanted_.size());
    }
  }

  void run_pair(const Workers& workers) {
    std::vector<std::size_t> measured;
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      const std::size_t layer = wanted_[i];
      if (i > 0 && i % kPlannedAtOnce == 0) {
        for (const std::size_t side : {kBase, kHead}) workers[side]->ask(plan_ahead(side, i, cpus()));
      }
      const auto begun = Clock::now();
      // Who goes first gets the memory first, and the colder card.
      if (run_layer(workers, layer, (answer_.pairs + layer) % 2)) {
        measured.push_back(layer);
      } else {
        ledger_.drop(layer);
      }
      layer_times_[layer] = Clock::now() - begun;
    }
    wanted_ = std::move(measured);
    for (Supervisor* worker : workers) worker->ask({.action = Action::release});
  }

  bool run_layer(const Workers& workers, std::size_t layer, std::size_t first) {
    std::array<Contender, 2>& sides = contenders_[layer];
    const std::size_t second = 1 - first;
    const bool entered = sides[first].enter(*workers[first]);
    if (!sides[second].enter(*workers[second]) || !entered) return false;
    if (sides[kBase].shortage().empty() != sides[kHead].shortage().empty()) {
      Contender& starved = sides[sides[kBase].shortage().empty() ? kHead : kBase];
      starved.fail(Status::out_of_memory, "beside the other side it had to pass over " + starved.shortage());
      return false;
    }
    const auto [shorter, longer] = std::minmax({sides[kBase].expected_ms(), sides[kHead].expected_ms()});
    // A CPU's speed wanders from moment to moment, and in this order a drift weighs on both alike. On a GPU
    // nearly all noise is the process's own, so time is better spent on more pairs.
    const std::array order{first, second, second, first};
    const int turns = answer_.backend == Backend::onednn && longer <= kOneTurnMs ? 2 : 1;
    for (const std::size_t side : std::span(order).first(2 * static_cast<std::size_t>(turns))) {
      const double expected_ms = longer < kAlike * shorter ? longer : sides[side].expected_ms();
      if (!sides[side].take_turn(*workers[side], expected_ms > kOneSampleMs ? 1 : kSamples / turns,
                                 expected_ms))
        return false;
    }
    ledger_.add(layer, sides[kBase].leave(), sides[kHead].leave());
    // Threads that the system puts on one CPU wait for each other, which makes a short layer 50 times slower.
    if (answer_.backend == Backend::onednn && sides[kBase].solver() == sides[kHead].solver())
      ledger_.allow_for_stalls(layer);
    return true;
  }

  std::optional<Result> result_of(std::size_t layer, std::size_t side) const {
    std::optional<Result> result = contenders_[layer][side].result();
    if (!result) return result;
    result->problem = experiment_.layers[layer].problem;
    result->layer = experiment_.layers[layer].name;
    result->count = experiment_.layers[layer].count;
    return result;
  }

  const Experiment& experiment_;
  const std::atomic<bool>& interrupted_;
  const Clock::time_point start_ = Clock::now();
  std::array<Side, 2> sides_;
  Ledger ledger_;
  std::vector<std::size_t> wanted_;
  std::vector<std::array<Contender, 2>> contenders_;  // by layer and side
  std::size_t at_once_ = std::clamp<std::size_t>(cpus() / 2, 1, kMostPairsAtOnce);
  Seconds start_per_pair_{};  // in the last batch
  std::vector<Seconds> layer_times_ = std::vector<Seconds>(experiment_.layers.size());
  Answer answer_;
};

}  // namespace

Answer run(const Experiment& experiment, const std::atomic<bool>& interrupted) {
  return Session(experiment, interrupted).run();
}

}  // namespace convwatch::agent::pairing
