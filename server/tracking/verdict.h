#pragma once

#include <array>
#include <optional>
#include <vector>

#include "server/store/findings/finding_record.h"

namespace convwatch::server {

enum class Verdict { pass, suspect, fail };

constexpr auto names_of(Verdict) {
  return std::array{"pass", "suspect", "fail"};
}

// The findings that a run raised, confirmed or fixed, and what they amount to.
struct Judgement {
  Verdict verdict = Verdict::pass;
  std::vector<FindingRecord> findings;

  // Keeps `now` if it is news beside what the finding was `before` a run of `build`.
  void consider(const std::optional<Finding>& before, FindingRecord now, BuildId build);

  // Keeps a regression that the run showed never to have been one, as fixed.
  void consider_withdrawn(FindingRecord record);
};

}  // namespace convwatch::server
