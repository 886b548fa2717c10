#pragma once

#include <cstddef>
#include <unordered_map>

#include "server/detect/fold.h"
#include "server/detect/verdict.h"

namespace convwatch::server {

// By series: the confirmed level that its result was judged against.
using BaselineTimes = std::unordered_map<Id, double>;

// Learns what a run is judged against from the folds of its series, as they stood before its build.
class BaselineTally {
 public:
  // Fills `times` too, unless it is null.
  BaselineTally(const Timeline& timeline, BaselineTimes* times) : timeline_(timeline), times_(times) {}

  // `device` is the card on which the run measured the series.
  void add(Id series, const Fold& before, std::uint32_t device) {
    const std::optional<BuildId> good = before.last_good();
    if (!good) return;
    ++compared_;
    newest_ = std::max(newest_, timeline_.rank(*good));
    if (times_ == nullptr) return;
    if (const std::optional<double> level = before.level_ms(device)) (*times_)[series] = *level;
  }

  RunBaseline result() const {
    if (compared_ == 0) return {};
    const BuildKey& build = timeline_.builds()[newest_];
    return {build.label, compared_, build.branch};
  }

 private:
  const Timeline& timeline_;
  BaselineTimes* times_;
  std::int32_t compared_ = 0;
  std::size_t newest_ = 0;
};

}  // namespace convwatch::server
