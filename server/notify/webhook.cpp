#include "server/notify/webhook.h"

#include <curl/curl.h>

#include <memory>

#include "protocol/system_ca_file.h"
#include "protocol/version.h"
#include "server/notify/message_format.h"
#include "server/support/secrets.h"

namespace convwatch::server {
namespace {

constexpr long kTimeoutSeconds = 15;

bool is_web_address(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  return (url.starts_with("http://") || url.starts_with("https://")) &&
         curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
}

std::size_t discard(char* /*data*/, std::size_t size, std::size_t count, void* /*context*/) {
  return size * count;
}

// A request that has left is seen through, or the receiver would get it again after the restart.
int give_up_if_unsent(void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t sent) {
  return sent == 0 && static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

template <class Value>
void set(CURL* curl, CURLoption option, Value value) {
  const CURLcode code = curl_easy_setopt(curl, option, value);
  if (code != CURLE_OK) throw std::runtime_error(std::string("libcurl: ") + curl_easy_strerror(code));
}

}  // namespace

Webhook::Webhook(std::string url, WebhookFormat format)
    : url_(std::move(url)),
      format_(format),
      id_((format == WebhookFormat::slack ? "slack-" : "json-") + fingerprint(url_)) {
  if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw std::runtime_error("cannot start libcurl");
  if (!is_web_address(url_)) {
    const std::string flag = format == WebhookFormat::slack ? "--slack-webhook" : "--webhook";
    throw InputError(flag + ": expected an http:// or https:// address");
  }
}

Webhook::Outcome Webhook::send(const Delivery& delivery, const std::string& base_url,
                               const std::stop_token& stop) const {
  const std::string body =
      format_ == WebhookFormat::slack ? slack_message(delivery, base_url) : json_message(delivery, base_url);
  const std::string user_agent = "convwatch/" + std::string(version());
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owner(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = owner.get();
  set(curl, CURLOPT_URL, url_.c_str());
  set(curl, CURLOPT_POSTFIELDS, body.c_str());
  set(curl, CURLOPT_HTTPHEADER, headers.get());
  set(curl, CURLOPT_USERAGENT, user_agent.c_str());
  set(curl, CURLOPT_TIMEOUT, kTimeoutSeconds);
  set(curl, CURLOPT_NOSIGNAL, 1L);
  if (const char* bundle = system_ca_file()) set(curl, CURLOPT_CAINFO, bundle);
  set(curl, CURLOPT_WRITEFUNCTION, discard);
  set(curl, CURLOPT_NOPROGRESS, 0L);
  set(curl, CURLOPT_XFERINFOFUNCTION, give_up_if_unsent);
  set(curl, CURLOPT_XFERINFODATA, &stop);

  const CURLcode code = curl_easy_perform(curl);
  long status = 0;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  if (status >= 200 && status < 300) return {.delivered = true};
  return {.error = code != CURLE_OK ? curl_easy_strerror(code) : "status " + std::to_string(status),
          .retry_after = std::chrono::seconds(retry_after)};
}

}  // namespace convwatch::server
