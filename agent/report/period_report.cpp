#include "agent/report/period_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "agent/client/api.h"
#include "agent/report/cells.h"

namespace convwatch::agent {
namespace {

constexpr auto kRight = Table::Align::right;

std::string day_of(Timestamp time) {
  const std::string text = format_timestamp(time);
  return text.substr(0, text.find('T'));
}

// Each incident is in one list at most.
struct Incidents {
  std::vector<ListedIncident> broke;
  std::vector<ListedIncident> fixed;
  std::vector<ListedIncident> older;
  std::vector<ListedIncident> suspected;
  std::size_t begun = 0;
  std::size_t standing = 0;

  void add(ListedIncident incident, Timestamp since) {
    if (!incident.confirmed) {
      if (incident.stands()) suspected.push_back(std::move(incident));
      return;
    }
    if (incident.state == "false_alarm") return;
    const bool is_new = incident.began >= since;
    if (is_new) ++begun;
    if (incident.stands()) ++standing;
    if (incident.is_over()) {
      if (is_new || incident.fixed >= since) fixed.push_back(std::move(incident));
    } else if (is_new) {
      broke.push_back(std::move(incident));
    } else if (incident.stands()) {
      older.push_back(std::move(incident));
    }
  }
};

// An event that hit several targets is told once, by its costliest incident.
void list_incidents(Page& page, std::string_view heading, std::vector<ListedIncident> incidents) {
  if (incidents.empty()) return;
  std::ranges::stable_sort(incidents, std::greater(), &ListedIncident::cost_ms);
  page.heading(heading);
  std::set<std::int64_t> told;
  for (const ListedIncident& incident : incidents) {
    if (!told.insert(incident.id).second) continue;
    std::vector<std::string> also;
    const ListedIncident* earliest = &incident;
    std::size_t suites = 0;  // the twins on one target are late suites
    for (const std::int64_t id : incident.twins) {
      const auto twin = std::ranges::find(incidents, id, &ListedIncident::id);
      if (twin == incidents.end() || twin->state != incident.state || !told.insert(id).second) continue;
      if (twin->began < earliest->began) earliest = &*twin;
      if (twin->target == incident.target) {
        ++suites;
      } else if (std::ranges::count(also, twin->target) == 0) {
        also.push_back(twin->target);
      }
    }
    if (suites > 0) also.push_back(counted(suites, "more suite") + " of " + incident.target);
    std::string when = "since " + day_of(incident.began) + ", " + incident.state;
    if (incident.is_over())
      when = day_of(incident.began) + (incident.fixed ? " to " + day_of(*incident.fixed) : "");
    if (!incident.branch.empty() && incident.branch != kMainBranch) when.insert(0, incident.branch + ", ");
    if (!incident.ticket.empty()) when += ", " + incident.ticket;
    std::string text = fmt::format("{} ({}): {}", incident.target, when, incident.summary);
    if (!also.empty()) text += fmt::format(" Likewise on {}.", fmt::join(also, ", "));
    if (earliest->first_bad != incident.first_bad && day_of(earliest->began) != day_of(incident.began)) {
      text += fmt::format(" It was first seen on {}, in build {} of {}.", earliest->target,
                          earliest->first_bad, day_of(earliest->began));
    }
    page.item(text, incident.url);
  }
}

struct Sighting {
  const ListedBuild* build;
  const BuiltSuite* suite;
};

// One target's suites, from the last build before the period, or else its first, to the newest.
class StepTable {
 public:
  StepTable(const Http& server, const std::string& target, Timestamp since)
      : server_(server), target_(target), since_(since), builds_(api::builds_since(server, target, since)) {
    for (const ListedBuild& build : builds_) {
      for (const BuiltSuite& suite : build.suites) by_suite_[suite.suite].push_back({&build, &suite});
    }
  }

  bool has_history() const { return !builds_.empty(); }

  std::size_t builds() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(builds_, [&](const ListedBuild& build) { return build.date >= since_; }));
  }

  // The most slowed first, and those that did not run last.
  Table table() const {
    std::vector<std::pair<double, std::vector<std::string>>> rows;
    for (const NightlySuite& nightly : api::nightly_suites(server_, target_)) {
      const auto seen = by_suite_.find(nightly.suite);
      if (seen != by_suite_.end() && seen->second.front().build->date >= since_) {
        rows.push_back(row(seen->second));
      } else if (!nightly.retired) {
        rows.push_back({-HUGE_VAL, {nightly.suite, "", "", "", "not run since " + day_of(nightly.last)}});
      }
    }
    std::ranges::stable_sort(rows, std::greater(), [](const auto& each) { return each.first; });
    Table table{{{"suite"}, {"before", kRight}, {"now", kRight}, {"change", kRight}, {"note"}}};
    for (auto& [change, cells] : rows) table.rows.push_back(std::move(cells));
    return table;
  }

 private:
  std::pair<double, std::vector<std::string>> row(std::vector<Sighting> seen) const {
    const auto is_part = [](const Sighting& one) { return !one.suite->complete; };
    const Sighting newest = seen.front();
    if (!std::ranges::all_of(seen, is_part)) std::erase_if(seen, is_part);
    const BuiltSuite& now = *seen.front().suite;
    const BuiltSuite& before = *seen.back().suite;
    std::vector<std::string> notes;
    if (!now.complete) notes.emplace_back("only part of the suite");
    if (now.failed > 0) notes.push_back("without " + counted(now.failed, "failed layer"));
    if (seen.front().build != &builds_.front()) notes.push_back("as of " + day_of(seen.front().build->date));
    if (newest.build != seen.front().build) notes.push_back("only part of it ran in " + newest.build->label);
    std::optional<double> change;
    if (seen.size() > 1 && now.complete) {
      const bool alike = has_the_same_layers(seen);
      change = alike ? now.step.ms / before.step.ms - 1 : change_of_common_layers(seen);
      if (change && !alike) notes.emplace_back("the change is of the layers that both have");
    }
    const auto time = [](const BuiltSuite& suite) {
      return suite.step.ms > 0 ? format_ms(suite.step.ms) : "";
    };
    return {change.value_or(0),
            {now.suite, seen.size() > 1 ? time(before) : "", time(now),
             change ? change_label(1 + *change) : "", fmt::format("{}", fmt::join(notes, "; "))}};
  }

  // A build's change is of the layers that it shares with the one before. So the changes multiply to the
  // ratio of the step times, unless layers came, went or failed.
  static bool has_the_same_layers(const std::vector<Sighting>& seen) {
    double product = 1;
    for (std::size_t i = 0; i + 1 < seen.size(); ++i) product *= 1 + seen[i].suite->step.change.value_or(0);
    const double now = seen.front().suite->step.ms;
    return now > 0 && std::abs(product * seen.back().suite->step.ms / now - 1) < 1e-6;
  }

  std::optional<double> change_of_common_layers(const std::vector<Sighting>& seen) const {
    const auto [base, head] =
        api::compare(server_, {{"base", seen.back().suite->run}, {"head", seen.front().suite->run}});
    const Comparison common = compare_results(base.results, head.results);
    return common.base_ms > 0 ? std::optional(common.head_ms / common.base_ms - 1) : std::nullopt;
  }

  const Http& server_;
  const std::string& target_;
  Timestamp since_;
  std::vector<ListedBuild> builds_;
  std::map<std::string, std::vector<Sighting>> by_suite_;  // newest first
};

}  // namespace

void report_period(Page& page, const Http& server, const std::vector<std::string>& targets, Timestamp since) {
  Incidents incidents;
  std::vector<std::pair<std::string, Table>> steps;
  std::vector<std::string_view> silent;
  std::vector<std::string_view> untracked;
  for (const std::string& target : targets) {
    for (ListedIncident& incident : api::incidents_of(server, target))
      incidents.add(std::move(incident), since);
    const StepTable own(server, target, since);
    Table table = own.table();
    if (!own.has_history()) untracked.push_back(target);
    if (table.rows.empty()) continue;
    if (own.builds() == 0) {
      silent.push_back(target);
    } else {
      steps.emplace_back(fmt::format("Step times on {}, over {}", target, counted(own.builds(), "build")),
                         std::move(table));
    }
  }
  page.heading("convwatch since " + day_of(since));
  page.line(fmt::format("{} measured. Incidents: {} new, {} fixed, {} still standing.",
                        counted(steps.size(), "target"), incidents.begun, incidents.fixed.size(),
                        incidents.standing));
  if (!silent.empty()) page.line(fmt::format("Not measured in this time: {}.", fmt::join(silent, ", ")));
  if (!untracked.empty())
    page.line(fmt::format("Without a run on main or a tracked branch: {}.", fmt::join(untracked, ", ")));
  list_incidents(page, "What broke, and is not fixed", incidents.broke);
  list_incidents(page, "What was fixed", incidents.fixed);
  list_incidents(page, "What still stands from before", incidents.older);
  list_incidents(page, "What is only suspected", incidents.suspected);
  for (const auto& [heading, table] : steps) {
    page.heading(heading);
    page.table(table);
  }
}

}  // namespace convwatch::agent
