#include "server/notify/message_format.h"

#include <fmt/core.h>

#include "protocol/run.h"
#include "server/support/json_writer.h"

namespace convwatch::server {
namespace {

std::string link_to(const Notification& notification, const std::string& base_url) {
  return fmt::format("{}/incidents/{}", base_url, notification.incident);
}

// Without these three, users' text cannot form a link or call a channel.
std::string slack_text(std::string_view text) {
  std::string escaped;
  for (const char c : one_line(text)) {
    switch (c) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

JsonWriter& write_incident(JsonWriter& json, const Notification& notification, const std::string& addition,
                           const std::string& base_url) {
  json.field("incident", notification.incident).field("target", notification.target);
  return json.field("summary", notification.summary + addition).field("url", link_to(notification, base_url));
}

// An emoji, and what the incident did.
std::pair<std::string_view, std::string_view> slack_words(IncidentEvent event) {
  if (event == IncidentEvent::opened) return {":red_circle:", "opened"};
  if (event == IncidentEvent::fixed) return {":white_check_mark:", "is fixed"};
  return {":large_orange_circle:", "is partly fixed"};
}

}  // namespace

std::string json_message(const Delivery& delivery, const std::string& base_url) {
  const Notification& lead = delivery.notifications.front();
  JsonWriter json;
  json.begin_object().field("format", 1).field("id", delivery.id).field("event", lead.event);
  write_incident(json.field("time", delivery.created), lead, delivery.addition, base_url);
  if (delivery.branch != kMainBranch) json.field("branch", delivery.branch);
  if (delivery.notifications.size() > 1) {
    json.key("incidents").begin_array();
    for (const Notification& each : delivery.notifications)
      write_incident(json.begin_object(), each, "", base_url).end_object();
    json.end_array();
  }
  return json.end_object().take();
}

std::string slack_message(const Delivery& delivery, const std::string& base_url) {
  const Notification& lead = delivery.notifications.front();
  const std::string place =
      lead.target + (delivery.branch == kMainBranch ? "" : ", branch " + delivery.branch);
  const auto [emoji, verb] = slack_words(lead.event);
  const std::string text =
      fmt::format("{} <{}|Incident {}> {} on {}: {}", emoji, slack_text(link_to(lead, base_url)),
                  lead.incident, verb, slack_text(place), slack_text(lead.summary + delivery.addition));
  return JsonWriter().begin_object().field("text", text).field("unfurl_links", false).end_object().take();
}

}  // namespace convwatch::server
