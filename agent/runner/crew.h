#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "agent/runner/runner.h"

namespace convwatch::agent {

// Which of a machine's devices to use. By default, only the setup's.
struct Devices {
  std::vector<int> indices;
  bool all = false;

  bool chosen() const { return all || !indices.empty(); }
};

// Measures problems on a machine's cards, with a worker for each.
class Crew {
 public:
  using Say = std::function<void(const std::string&)>;

  // Called from any thread, but one at a time, with a problem's place in the list. A problem whose card dies
  // under it starts again.
  struct Listener {
    std::function<void(std::size_t)> started;
    std::function<void(std::size_t, Result, const std::string& card)> finished;
  };

  // Leaves out, with a word to `say`, a card that does not start. Throws CannotRun if none does, and
  // InputError for cards of several models.
  Crew(const Setup& setup, const Devices& devices, const std::atomic<bool>& interrupted, Say say);

  const Runner& first() const { return *cards_.front().runner; }

  // Ends early if it is interrupted, or no card is left.
  void measure(std::span<const Layer> layers, const JobOptions& options, const Listener& listener);

  // Whether that one of the options' denied_solvers has met a solver on some card.
  bool has_matched(const std::string& denial) const;

  // The first card's, where device_id lists the cards that lasted. Call it last.
  StringMap environment();

 private:
  struct Card {
    int index = 0;
    std::string id;
    std::unique_ptr<Runner> runner;
    bool dead = false;
  };

  struct Task {
    std::size_t place = 0;
    bool lost_a_card = false;
  };

  struct Job {
    std::span<const Layer> layers;
    const JobOptions& options;
    const Listener& listener;
  };

  void start_first(const Setup& setup, const Devices& devices, std::vector<std::string>& failures);
  void add_card(Setup setup, int index);
  std::vector<Task> work(Card& card, std::span<Task> tasks, const Job& job);
  void plan_ahead(Card& card, std::span<const Task> tasks, const Job& job) const;

  const std::atomic<bool>& interrupted_;
  Say say_;
  std::vector<Card> cards_;
  std::mutex telling_;
};

}  // namespace convwatch::agent
