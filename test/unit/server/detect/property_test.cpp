#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>

#include "test/unit/server/detect/series.h"

namespace convwatch::server {
namespace {

using History = std::vector<std::vector<Observation>>;

// Builds with steps, spikes, creep, reruns, other cards and every status.
History eventful_history(unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  const double noise = std::array{0.0, 0.003, 0.02, 0.1}[random() % 4];
  const std::size_t rarity = std::array{14, 40, 150}[random() % 3];
  Observation level = timed(1);
  double creep = 1;
  History history(150);
  for (auto& runs : history) {
    const auto event = random() % rarity;
    if (event < 2) level.time_ms *= std::array{1.07, 1.2, 3.1, 0.31, 0.8}[random() % 5];
    if (event == 1) level.solver.id = std::to_string(random() % 3);
    if (event == 2) level = timed(1);
    if (event == 3) creep = std::array{1.0, 1.011, 0.989}[random() % 3];
    if (event == 4) level.device = random() % 7;
    if (event == 5) level.error->value *= random() % 2 == 0 ? 5.1 : 0.07;
    level.time_ms *= creep;
    if (event == 6) continue;
    runs.assign(random() % 4 == 0 ? 1 + random() % 3 : 1, level);
    for (Observation& run : runs) {
      run.time_ms *= std::exp(noise * normal(random)) * (random() % rarity == 0 ? 1.3 : 1);
      run.shared = event == 7;
      if (seed % 3 == 0) run.device = random() % 10;
      if (seed % 3 == 0) run.time_ms *= 1 + 0.011 * run.device;
      if (random() % rarity == 0) run.status = static_cast<Status>(random() % names_of(Status{}).size());
      run.has_candidates = seed % 2 == 0;
      if (run.has_candidates) run.best_candidate = {{"7"}, run.time_ms * (event == 8 ? 0.5 : 1.1)};
      if (run.has_candidates && event == 9) run.wrong_candidates = {{{"8"}}};
    }
  }
  return history;
}

unsigned any_seed() {
  return *rc::gen::resize(100, rc::gen::arbitrary<unsigned>());
}

TestSeries fold(const History& history) {
  TestSeries series;
  for (const auto& runs : history) series.build(runs);
  return series;
}

RC_GTEST_PROP(Detector, ALoadedOneBehavesAsTheSavedOne, ()) {
  const History history = eventful_history(any_seed());
  TestSeries restarted;
  for (const auto& runs : history) {
    restarted.detector = Detector::load(restarted.detector.save()).value();
    restarted.build(runs);
  }
  RC_ASSERT(restarted.log == fold(history).log);
}

RC_GTEST_PROP(Detector, DamagedStateIsRefused, ()) {
  std::string bytes = fold(eventful_history(any_seed())).detector.save();
  const std::size_t place = any_seed() % bytes.size();
  RC_ASSERT(!Detector::load(bytes.substr(0, place)).has_value());
  bytes[place] = static_cast<char>(bytes[place] ^ (1 << any_seed() % 7));
  RC_ASSERT(!Detector::load(bytes).has_value());
}

RC_GTEST_PROP(Detector, TheOrderOfABuildsRunsDoesNotMatter, ()) {
  History history = eventful_history(any_seed());
  const TestSeries forward = fold(history);
  for (auto& runs : history) std::ranges::reverse(runs);
  RC_ASSERT(fold(history).log == forward.log);
}

RC_GTEST_PROP(Detector, TheUnitOfTimeDoesNotMatter, ()) {
  History history = eventful_history(any_seed());
  const auto outline = [&] {
    std::vector<std::string> lines;
    for (const Finding& finding : fold(history).log)
      lines.push_back(describe(finding) + " " + std::to_string(finding.first_bad));
    return lines;
  };
  const auto in_ms = outline();
  const double unit = *rc::gen::element(1e-3, 1e3);
  for (auto& runs : history) {
    for (Observation& run : runs) {
      run.time_ms *= unit;
      if (run.best_candidate) run.best_candidate->time_ms *= unit;
    }
  }
  RC_ASSERT(outline() == in_ms);
}

RC_GTEST_PROP(Detector, AFindingIsRaisedOnceMovesForwardAndIsOpenUntilFixed, ()) {
  // In these rare histories a drift reaches back to a cleared suspicion, or to its own anchor.
  const unsigned seed =
      *rc::gen::inRange(0, 8) == 0 ? *rc::gen::element(3981U, 4923U, 3891584421U) : any_seed();
  const TestSeries series = fold(eventful_history(seed));
  std::map<std::pair<FindingKind, BuildId>, Finding> latest;
  for (const Finding& finding : series.log) {
    RC_ASSERT(finding.last_good.value_or(0) < finding.first_bad);
    RC_ASSERT(finding.first_bad <= finding.raised_at);
    if (finding.kind == FindingKind::slowdown) RC_ASSERT(finding.ratio.value() > 0);
    if (finding.kind == FindingKind::slowdown && !finding.fixed_at) RC_ASSERT(*finding.ratio > 1.04);
    const auto [known, fresh] = latest.try_emplace({finding.kind, finding.first_bad}, finding);
    if (fresh) continue;
    RC_ASSERT(!known->second.fixed_at.has_value());
    RC_ASSERT(known->second.raised_at == finding.raised_at);
    RC_ASSERT(known->second.changed_at < finding.changed_at);
    RC_ASSERT(known->second.before == finding.before && known->second.after == finding.after);
    RC_ASSERT(
        finding.fixed_at.has_value() || !known->second.confirmed_at.has_value() ||
        (finding.confirmed_at == known->second.confirmed_at && finding.now_since == finding.changed_at));
    known->second = finding;
  }
  const std::vector<Finding> open = series.detector.open_findings();
  for (const auto& [identity, finding] : latest) {
    if (is_regression(finding.kind))
      RC_ASSERT(std::ranges::count(open, finding) == (finding.fixed_at ? 0 : 1));
  }
}

RC_GTEST_PROP(Detector, EveryTimeOfASlowdownWasMeasured, ()) {
  const History history = eventful_history(any_seed());
  std::set<double> measured;
  for (const auto& runs : history) {
    for (const Observation& run : runs) measured.insert(run.time_ms);
  }
  for (const Finding& finding : fold(history).log) {
    if (finding.kind != FindingKind::slowdown && finding.kind != FindingKind::speedup) continue;
    for (const Snapshot& snapshot : {finding.before, finding.after, finding.present()})
      RC_ASSERT(measured.contains(snapshot.time_ms.value()));
  }
}

RC_GTEST_PROP(Detector, EachStackedSlowdownEndsNoLaterThanTheNextBegins, ()) {
  TestSeries series;
  for (const auto& runs : eventful_history(any_seed())) {
    series.build(runs);
    std::vector<Finding> open = series.open();
    std::erase_if(open, [](const Finding& finding) { return !finding.confirmed_at; });
    for (std::size_t i = 1; i < open.size(); ++i)
      RC_ASSERT(*open[i - 1].present().time_ms <= *open[i].before.time_ms);
  }
}

// On one card: another card's best time says nothing sure about this one.
RC_GTEST_PROP(Detector, AReturnToTheBestLevelClosesEverySlowdown, ()) {
  History history = eventful_history(any_seed());
  for (auto& runs : history) {
    for (Observation& run : runs) run.device = 0;
  }
  TestSeries series = fold(history);
  double best = 1;
  for (const auto& runs : history) {
    for (const Observation& run : runs) best = std::min(best, run.time_ms);
  }
  series.nights(10, best, 0);
  RC_ASSERT(std::ranges::count(series.detector.open_findings(), FindingKind::slowdown, &Finding::kind) == 0);
}

RC_GTEST_PROP(Detector, ATenfoldJumpIsConfirmedAtOnceAfterAnySteadyHistory, ()) {
  TestSeries series(any_seed());
  series.nights(*rc::gen::inRange(1, 80), 1, *rc::gen::element(0.0, 0.01, 0.05, 0.1));
  series.night(10);
  RC_ASSERT(describe(series.last()) == "slowdown confirmed");
  RC_ASSERT(series.last().first_bad == series.builds);
}

TEST(Detector, NoiseAloneIsAlmostNeverConfirmed) {
  for (const double noise : {0.003, 0.02, 0.05, 0.15}) {
    std::ptrdiff_t alarms = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
      TestSeries series(seed);
      series.nights(200, 1, noise);
      alarms += series.confirmed();
    }
    EXPECT_LE(alarms, noise < 0.03 ? 0 : 10) << noise;  // in 20,000 nights
  }
}

}  // namespace
}  // namespace convwatch::server
