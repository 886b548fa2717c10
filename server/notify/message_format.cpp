#include "server/notify/message_format.h"

#include <fmt/core.h>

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

}  // namespace

std::string json_message(const Delivery& delivery, const std::string& base_url) {
  const Notification& notification = delivery.notification;
  JsonWriter json;
  json.begin_object().field("format", 1).field("id", delivery.id).field("event", notification.event);
  json.field("time", delivery.created).field("incident", notification.incident);
  json.field("target", notification.target).field("summary", notification.summary);
  json.field("url", link_to(notification, base_url));
  return json.end_object().take();
}

std::string slack_message(const Delivery& delivery, const std::string& base_url) {
  const Notification& notification = delivery.notification;
  const bool opened = notification.event == IncidentEvent::opened;
  const std::string text =
      fmt::format("{} <{}|Incident {}> {} on {}: {}",
                  opened ? ":red_circle:" : ":white_check_mark:", slack_text(link_to(notification, base_url)),
                  notification.incident, opened ? "opened" : "is fixed", slack_text(notification.target),
                  slack_text(notification.summary));
  return JsonWriter().begin_object().field("text", text).field("unfurl_links", false).end_object().take();
}

}  // namespace convwatch::server
