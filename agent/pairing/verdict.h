#pragma once

#include "agent/pairing/experiment.h"

// What an experiment's answer amounts to. Pure functions.
namespace convwatch::agent::pairing {

enum class Standing {
  compared,
  skipped,     // the base has no solver for it, so there is nothing to lose
  unmeasured,  // for want of memory, or since the experiment was cut short
  broken,      // either side is wrong or failed, or the head has lost its solver
};

Standing standing_of(const PairedLayer& layer);

// A model that lacks a layer which it should have is never `same` or `faster`.
Outcome outcome_of(const Model& model, const std::optional<Estimate>& estimate, const Answer& answer);

struct Verdict {
  enum class Kind { pass, fail, undecided };

  Kind kind = Kind::pass;
  std::string reason;  // empty for a pass
};

// A pass means that both sides are right, and that every model and layer is shown to be within the limit, if
// there is one.
Verdict verdict_of(const Answer& answer, std::optional<double> limit);

}  // namespace convwatch::agent::pairing
