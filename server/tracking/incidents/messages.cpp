#include "server/tracking/incidents/messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "server/detect/ruling.h"
#include "server/explain/phrases.h"
#include "server/store/incidents/twins.h"
#include "server/store/messages/gathering_store.h"
#include "server/tracking/incidents/incidents.h"

namespace convwatch::server {
namespace {

using std::chrono::seconds;

// The runs of one command follow each other more closely than this.
constexpr seconds kQuiet{10};

struct News : Waiting {
  IncidentRecord incident;
  std::vector<Twin> twins;

  bool is(IncidentEvent event) const { return notification.event == event; }
};

using Event = std::vector<News>;  // never empty

// Drops those of an incident's notifications that are no longer true or no longer news, and gives the oldest
// of the rest. The others follow once it is in a message.
std::optional<News> next_news(db::Connection& db, std::vector<Waiting> waiting) {
  std::optional<IncidentRecord> incident = find_incident(db, waiting.front().notification.incident);
  const auto is_outdated = [&](const Waiting& each) {
    if (!incident) return true;
    if (each.withdrawn) return !each.known_open || each.notification.event != IncidentEvent::fixed;
    return each.notification.event == IncidentEvent::improved &&
           !(is_unresolved(incident->state) && is_partial_fix(each.told, read_mending(db, incident->id)));
  };
  std::vector<Waiting> kept;
  for (Waiting& each : waiting) {
    const bool undoes_fix = each.notification.event == IncidentEvent::opened && !kept.empty() &&
                            kept.back().notification.event == IncidentEvent::fixed;
    if (undoes_fix) {
      drop_notification(db, kept.back().id);
      kept.pop_back();
    }
    if (undoes_fix || is_outdated(each)) {
      drop_notification(db, each.id);
    } else {
      kept.push_back(std::move(each));
    }
  }
  if (!incident || kept.empty()) return std::nullopt;
  return News{std::move(kept.front()), std::move(*incident)};
}

std::vector<News> read_news(db::Connection& db, std::vector<Waiting> waiting) {
  std::map<std::int64_t, std::vector<Waiting>> by_incident;
  for (Waiting& each : waiting) by_incident[each.notification.incident].push_back(std::move(each));
  std::vector<News> all;
  std::vector<std::int64_t> ids;
  for (auto& [id, own] : by_incident) {
    std::optional<News> news = next_news(db, std::move(own));
    if (!news) continue;
    all.push_back(std::move(*news));
    ids.push_back(id);
  }
  auto twins = read_twins(db, ids, {"%"});
  for (News& news : all) news.twins = std::move(twins[news.incident.id]);
  return all;
}

// What follows an opening is grouped as that was, so a receiver that knows only a message's first incident
// sees each of them closed.
bool go_together(const News& a, const News& b) {
  if (!a.is(b.notification.event)) return false;
  if (!a.is(IncidentEvent::opened))
    return a.opening_message == b.opening_message && a.withdrawn == b.withdrawn;
  return std::ranges::count(a.twins, b.incident.id, &Twin::id) > 0 ||
         std::ranges::count(b.twins, a.incident.id, &Twin::id) > 0;
}

// The one to lead comes first in each.
std::vector<Event> events_of(std::vector<News> left, bool merged) {
  std::vector<Event> events;
  while (!left.empty()) {
    Event& event = events.emplace_back();
    event.push_back(std::move(left.back()));
    left.pop_back();
    for (std::size_t i = 0; merged && i < event.size(); ++i) {
      const auto joining =
          std::ranges::partition(left, [&](const News& b) { return !go_together(event[i], b); });
      std::ranges::move(joining, std::back_inserter(event));
      left.erase(joining.begin(), joining.end());
    }
    std::ranges::sort(event, {}, [](const News& news) {
      return std::tuple(!news.led_opening, -news.incident.cost_ms, news.id);
    });
  }
  return events;
}

bool has_settled(db::Connection& db, const Event& event, seconds wait) {
  const News& lead = event.front();
  const auto [youngest, oldest] = std::ranges::minmax_element(event, {}, &News::age);
  const auto may_be_undone = [&](const News& news) { return awaits_dissenting_suite(db, news.incident.id); };
  const bool opens = lead.is(IncidentEvent::opened);
  if (!opens && oldest->age < kNight && std::ranges::any_of(event, may_be_undone)) return false;
  if (oldest->age >= wait) return true;
  if (youngest->age < kQuiet) return false;
  const bool late = lead.incident.cause == Cause::late;
  if (late && opens) return true;
  return !has_run_within(db, kQuiet) &&
         !expects_runs(db, oldest->created, wait,
                       late ? std::optional(lead.incident.target_id) : std::nullopt);
}

// Where else an event shows: on other targets or, for a late nightly, in other suites of the leader's.
class Places {
 public:
  explicit Places(const std::string& own_target) : own_target_(own_target) {}

  void add(const std::string& target, const std::string& suite) {
    target == own_target_ ? suites_.insert(phrase::name(suite)) : targets_.insert(phrase::name(target));
  }

  // With a space before it; empty for none.
  std::string sentence(std::string_view opening) const {
    std::string text;
    if (!suites_.empty()) text += " for " + listed(suites_, "more suite");
    if (!targets_.empty()) text += (text.empty() ? " on " : ", and on ") + listed(targets_, "more target");
    return text.empty() ? text : fmt::format(" {}{}.", opening, text);
  }

 private:
  static std::string listed(const std::set<std::string>& names, std::string_view noun) {
    return fmt::format("{} ({})", counted(names.size(), noun),
                       phrase::list(std::vector(names.begin(), names.end())));
  }

  const std::string& own_target_;
  std::set<std::string> targets_;
  std::set<std::string> suites_;
};

std::string addition_for(const Event& event) {
  const News& lead = event.front();
  Places same(lead.incident.target);
  for (const News& news : std::span(event).subspan(1)) {
    // One target may have two incidents that are twins of a third.
    if (news.incident.target != lead.incident.target || lead.incident.cause == Cause::late)
      same.add(news.incident.target, news.incident.suite);
  }
  Places open(lead.incident.target);
  for (const Twin& twin : lead.twins) {
    const bool told =
        std::ranges::any_of(event, [&](const News& news) { return news.incident.id == twin.id; });
    if (!told && is_unresolved(twin.state) && twin.confidence == Confidence::confirmed)
      open.add(twin.target, twin.suite);
  }
  return same.sentence("The same") +
         open.sentence(lead.is(IncidentEvent::opened) ? "Also open" : "Still open");
}

// A notification that its incident has since outlived keeps the words and the figures of its time.
void restate(db::Connection& db, News& news) {
  IncidentRecord& incident = news.incident;
  if (news.withdrawn || news.is(IncidentEvent::fixed) != (incident.state == FindingState::fixed)) return;
  const Mending mending = read_mending(db, incident.id);
  refresh_summaries(db, {&incident, 1});
  news.notification.target = incident.target;
  news.notification.summary = incident.summary;
  restate_notification(db, news, mending);
}

// False if no message came of it. An incident is in one message a round, so those never wait for each other.
bool gather_round(db::Connection& db, seconds wait) {
  db::Transaction transaction(db);
  std::vector<Waiting> waiting = claim_waiting(db);
  const bool merged = wait > seconds(0);
  bool sealed = false;
  for (Event& event : events_of(read_news(db, std::move(waiting)), merged)) {
    if (!has_settled(db, event, wait)) continue;
    std::vector<std::int64_t> ids;
    for (News& news : event) {
      restate(db, news);
      ids.push_back(news.id);
    }
    seal_message(db, ids, merged ? addition_for(event) : "");
    sealed = true;
  }
  transaction.commit();
  return sealed;
}

}  // namespace

void gather_messages(db::Connection& db, seconds wait) {
  while (gather_round(db, wait)) {
  }
}

}  // namespace convwatch::server
