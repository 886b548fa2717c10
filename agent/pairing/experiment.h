#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/pairing/ledger.h"
#include "agent/wire/job.h"
#include "protocol/ops/layer.h"

// Measures a base and a head in turns on one card; docs/paired.md describes how.
namespace convwatch::agent::pairing {

struct Side {
  Setup setup;
  JobOptions job;
  StringMap solvers;  // by problem: the one to run there, whatever the job forces or denies
};

struct Experiment {
  Side base;
  Side head;
  std::vector<Layer> layers;
  Questions questions;
  // It is overrun only for kFewestPairs. Without one, a default is overrun for the first full look.
  std::optional<std::chrono::duration<double>> budget;
  bool times_wrong_results = false;
  std::function<void(std::size_t pairs, std::size_t open_layers)> on_look;
};

struct PairedLayer {
  // The side's failure, or else the verified result of its most frequent pick, with one time for each
  // process. Nothing if the experiment was cut short before it.
  std::optional<Result> base;
  std::optional<Result> head;
  std::optional<Estimate> estimate;
};

struct Answer {
  Backend backend = Backend::automatic;
  StringMap base_environment;
  StringMap head_environment;
  std::vector<std::string> warnings;
  std::vector<PairedLayer> layers;              // as in the experiment
  std::vector<std::optional<Estimate>> models;  // likewise
  std::size_t pairs = 0;
  std::chrono::duration<double> elapsed{};
  std::string cut_short;  // why, if neither the answer nor the budget ended it
};

// A solver's failure is a result. Throws CannotRun if a side does not start, and InputError if the two are
// not on one card.
Answer run(const Experiment& experiment, const std::atomic<bool>& interrupted);

}  // namespace convwatch::agent::pairing
