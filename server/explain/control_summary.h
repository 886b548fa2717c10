#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "server/detect/incident_facts.h"

// What an incident's controls showed: its layers, measured in turns with the last good build.
namespace convwatch::server {

enum class ControlOutcome {
  library,  // the old build is faster
  machine,  // it is as slow
  noise,    // it is no faster, and the slowness did not show again
  inconclusive
};

constexpr auto names_of(ControlOutcome) {
  return std::array{"library", "machine", "noise", "inconclusive"};
}

struct ControlSummary {
  ControlOutcome outcome = ControlOutcome::inconclusive;
  std::size_t layers = 0;  // with that outcome
  std::string problem;     // the first of them
  Control control;         // and its control
  std::string clause;      // for the incident's sentence: "; the old build is as slow tonight, so ..."
  std::string note;        // a sentence with the figures

  bool clears() const { return outcome == ControlOutcome::machine || outcome == ControlOutcome::noise; }
};

// `layers` are ranked, the gravest first. Nothing if none has a control.
std::optional<ControlSummary> summarize_controls(std::span<const AffectedLayer> layers);

}  // namespace convwatch::server
