#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "server/detect/builds/timeline.h"

// Which build a run of a tracked branch belongs to. docs/detection.md describes the rules.
namespace convwatch::server {

// The date by which a run is ordered: its own, or its arrival if it claims to come from the future.
Timestamp credible_date(Timestamp stated, Timestamp received);

struct LabelledRun {
  std::string_view label;
  Timestamp date;
  Id suite = 0;
};

// A build is known by its label and this date.
struct Place {
  Timestamp build_date;
  bool retest = false;  // of a build that newer labels have followed

  bool operator==(const Place&) const = default;
};

// The place of each of a target's runs. It does not depend on their order.
std::vector<Place> place_runs(std::span<const LabelledRun> runs);

}  // namespace convwatch::server
