#include "agent/runner/crew.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <numeric>
#include <set>
#include <thread>

#include "agent/runner/placement.h"
#include "protocol/fault.h"

namespace convwatch::agent {
namespace {

// How far "all" looks for a card that starts, and so can tell how many there are.
constexpr int kCardsProbed = 8;

// Planning ahead ends with its slowest compilation, so more problems at once waste less, and hold more
// memory.
constexpr std::size_t kPlannedAtOnce = 256;
constexpr std::size_t kSearchedAtOnce = 96;
constexpr int kMostPlanningThreads = 16;

std::vector<int> first_indices(int count) {
  std::vector<int> indices(static_cast<std::size_t>(count));
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::string left_out(int index, std::string_view cause) {
  return fmt::format("device {} is left out: {}", index, cause);
}

}  // namespace

Crew::Crew(const Setup& setup, const Devices& devices, const std::atomic<bool>& interrupted, Say say)
    : interrupted_(interrupted), say_(std::move(say)) {
  if (!devices.chosen()) {
    add_card(setup, setup.device);
    return;
  }
  std::vector<std::string> failures;
  start_first(setup, devices, failures);
  Setup same = setup;
  same.backend = first().backend();
  const std::vector<int> indices = devices.all ? first_indices(first().devices()) : devices.indices;
  for (std::size_t i = failures.size() + 1; i < indices.size() && !interrupted_; ++i) {
    try {
      add_card(same, indices[i]);
    } catch (const CannotRun& error) {
      failures.push_back(left_out(indices[i], error.what()));
    }
  }
  for (const std::string& failure : failures) say_(failure);
}

// Every card gets its chance with a back end before the next is tried, or a dead card 0 would put the night
// on the CPU. `failures` gets a line for each card before the one that starts.
void Crew::start_first(const Setup& setup, const Devices& devices, std::vector<std::string>& failures) {
  std::string reasons;
  for (const Backend backend : backends_to_try(setup)) {
    Setup one = setup;
    one.backend = backend;
    failures.clear();
    for (const int index : devices.all ? first_indices(kCardsProbed) : devices.indices) {
      try {
        add_card(one, index);
        return;
      } catch (const CannotRun& error) {
        if (interrupted_) throw;
        failures.push_back(left_out(index, error.what()));
      }
    }
    reasons += "\n" + failures.front();
  }
  throw CannotRun("--devices: none can run" + reasons);
}

void Crew::add_card(Setup setup, int index) {
  setup.device = index;
  auto runner = std::make_unique<Runner>(setup, interrupted_,
                                         cards_.empty() ? Runner::Hashing::on : Runner::Hashing::off);
  StringMap facts = runner->worker_environment();
  if (!cards_.empty()) {
    StringMap others = first().worker_environment();
    if (facts["device"] != others["device"]) {
      throw InputError(
          fmt::format("--devices: a target is one model, but device {} is {} and device {} is {}",
                      cards_.front().index, others["device"], index, facts["device"]));
    }
  }
  std::string id = clean_text(facts["device_id"], run_limits::kNameBytes);
  if (std::ranges::count(cards_, id, &Card::id) > 0) id += fmt::format("#{}", index);
  cards_.push_back({index, std::move(id), std::move(runner)});
}

void Crew::measure(std::span<const Layer> layers, const JobOptions& options, const Listener& listener) {
  const Job job{layers, options, listener};
  std::vector<Task> left;
  left.reserve(layers.size());
  for (std::size_t place = 0; place < layers.size(); ++place) left.push_back({place});
  // Each round but the last loses a card.
  while (!left.empty() && !interrupted_) {
    std::vector<Card*> living;
    std::vector<std::string> ids;
    for (Card& card : cards_) {
      if (card.dead) continue;
      living.push_back(&card);
      ids.push_back(card.id);
    }
    if (living.empty()) return;
    std::vector<std::vector<Task>> shares(living.size());
    for (const Task& task : std::exchange(left, {}))
      shares[card_of(layers[task.place].problem, ids)].push_back(task);
    std::vector<std::future<std::vector<Task>>> undone;
    undone.reserve(living.size());
    for (std::size_t i = 0; i < living.size(); ++i)
      undone.push_back(std::async(std::launch::async, [&, i] { return work(*living[i], shares[i], job); }));
    for (auto& tasks : undone) std::ranges::copy(tasks.get(), std::back_inserter(left));
  }
}

// Gives the tasks that the card's death left undone.
std::vector<Crew::Task> Crew::work(Card& card, std::span<Task> tasks, const Job& job) {
  const auto finish = [&](const Task& task, Result result) {
    const std::scoped_lock lock(telling_);
    job.listener.finished(task.place, std::move(result), card.id);
  };
  const auto announce = [&](const Task& task) {
    const std::scoped_lock lock(telling_);
    job.listener.started(task.place);
  };
  const bool has_others = cards_.size() > 1;
  const std::size_t at_once = job.options.all_solvers ? kSearchedAtOnce : kPlannedAtOnce;
  std::size_t done = 0;
  std::optional<Result> result;
  bool was_alive = false;  // when the round began
  try {
    if (!tasks.empty()) card.runner->revive();
    was_alive = true;
    for (; done < tasks.size(); ++done) {
      const std::span<Task> batch =
          tasks.subspan(done, std::min(at_once - done % at_once, tasks.size() - done));
      if (done % at_once == 0) {
        announce(batch.front());
        plan_ahead(card, batch, job);
      }
      const auto ready = std::ranges::find_if(batch, [&](const Task& task) {
        return !card.runner->is_compiling(job.layers[task.place].problem);
      });
      if (ready != batch.end()) std::rotate(batch.begin(), ready, ready + 1);
      announce(batch.front());
      result = card.runner->run(job.layers[tasks[done].place], job.options);
      if (!result) break;
      // A failure is the solver's only if the card outlives it.
      card.runner->revive();
      finish(tasks[done], *std::exchange(result, std::nullopt));
    }
    card.runner->rest();
    return {};
  } catch (const CannotRun& error) {
    card.dead = true;
    card.runner->rest();
    const std::scoped_lock lock(telling_);
    say_(has_others
             ? fmt::format("device {} is lost, and leaves its problems to the others (its id is {}): {}",
                           card.index, card.id, error.what())
             : error.what());
    if (result && is_fault(result->status)) {
      result->detail = clean_text(fmt::format("the card stopped working, so it may be at fault ({}); {}",
                                              error.what(), result->detail),
                                  run_limits::kTextBytes);
    } else if (!result && tasks[done].lost_a_card) {
      const Layer& layer = job.layers[tasks[done].place];
      result = Result{{.status = Status::crashed, .detail = "two cards stopped working on this problem"},
                      layer.problem,
                      layer.name,
                      layer.count};
    }
  }
  std::vector<Task> undone(tasks.begin() + static_cast<std::ptrdiff_t>(done), tasks.end());
  // A problem under which two cards die is the likely cause, and must not go on to a third. With a single
  // card nothing tells.
  if (was_alive && (std::exchange(undone.front().lost_a_card, true) || (!has_others && result))) {
    finish(undone.front(), std::move(result).value());
    undone.erase(undone.begin());
  }
  return undone;
}

void Crew::plan_ahead(Card& card, std::span<const Task> tasks, const Job& job) const {
  const std::size_t share = std::thread::hardware_concurrency() / cards_.size();
  const int threads = std::min(static_cast<int>(std::min(share, tasks.size())), kMostPlanningThreads);
  if (threads < 2) return;
  std::vector<std::string> problems;
  for (const Task& task : tasks) problems.push_back(job.layers[task.place].problem);
  card.runner->plan_ahead(std::move(problems), job.options, threads);
}

bool Crew::has_matched(const std::string& denial) const {
  return std::ranges::any_of(cards_, [&](const Card& card) { return card.runner->has_matched(denial); });
}

StringMap Crew::environment() {
  StringMap environment = cards_.front().runner->environment();
  std::set<std::string_view> ids;
  for (const Card& card : cards_) {
    if (!card.dead) ids.insert(card.id);
  }
  if (!ids.empty())
    environment["device_id"] = clean_text(fmt::format("{}", fmt::join(ids, " ")), run_limits::kTextBytes);
  return environment;
}

}  // namespace convwatch::agent
