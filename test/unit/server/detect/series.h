#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "server/detect/detector.h"

namespace convwatch::server {

inline Observation timed(double ms, const char* solver = "110", double error = 1e-6) {
  return {.solver = {solver}, .time_ms = ms, .error = NumericalError{Metric::rel_l2, error}};
}

inline Observation with_status(Status status, double ms = 0, const char* solver = "110") {
  return {.status = status, .solver = {solver}, .time_ms = ms};
}

inline Observation on_card(const std::string& card, double ms) {
  Observation run = timed(ms);
  run.device = device_tag(card);
  return run;
}

// "slowdown confirmed": a finding as tests compare it.
inline std::string describe(const Finding& finding) {
  const char* closed = finding.confirmed_at ? " fixed" : " cleared";
  return std::string(name_of(finding.kind)) +
         (finding.fixed_at ? closed : " " + std::string(name_of(finding.confidence())));
}

// Whether a step returned the finding only because its `now` changed.
inline bool only_followed(const Finding& finding) {
  return finding.changed_at != finding.raised_at && finding.changed_at != finding.confirmed_at &&
         !finding.fixed_at;
}

// A detector that is fed one build after another, numbered from 1.
class TestSeries {
 public:
  using Words = std::vector<std::string>;

  explicit TestSeries(unsigned seed = 1) : random_(seed) {}

  // What the build raised, confirmed or fixed.
  Words build(const std::vector<Observation>& runs) {
    Words words;
    for (const Finding& finding : detector.step(++builds, runs, thresholds)) {
      if (!only_followed(finding)) words.push_back(describe(finding));
      log.push_back(finding);
    }
    return words;
  }
  Words night(const Observation& run) { return build({run}); }
  Words night(double ms) { return night(timed(ms)); }

  // Everything that `count` nights around `ms` report.
  Words nights(int count, double ms, double noise = 0.005) {
    Words words;
    for (int i = 0; i < count; ++i) {
      for (std::string& word : night(noisy(ms, noise))) words.push_back(std::move(word));
    }
    return words;
  }

  double noisy(double ms, double noise = 0.005) { return ms * std::exp(noise * normal_(random_)); }

  // How many findings of a kind were ever confirmed.
  std::ptrdiff_t confirmed(FindingKind kind = FindingKind::slowdown) const {
    return std::ranges::count_if(log, [&](const Finding& finding) {
      return finding.kind == kind && finding.confirmed_at == finding.changed_at && !finding.fixed_at;
    });
  }

  const Finding& last() const { return log.back(); }

  std::vector<Finding> open(FindingKind kind = FindingKind::slowdown) const {
    std::vector<Finding> findings = detector.open_findings();
    std::erase_if(findings, [&](const Finding& finding) { return finding.kind != kind; });
    return findings;
  }

  Detector detector;
  Thresholds thresholds;

  std::vector<Finding> log;
  BuildId builds = 0;

 private:
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
};

}  // namespace convwatch::server
