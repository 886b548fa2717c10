#include "server/http/browser_guard.h"

#include <arpa/inet.h>

namespace convwatch::server {
namespace {

// "host:port" of "scheme://host:port/path"; empty for anything else.
std::string_view authority_of(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == std::string_view::npos) return {};
  url.remove_prefix(scheme_end + 3);
  return url.substr(0, url.find('/'));
}

bool names_loopback(std::string_view authority) {
  if (authority.starts_with('[')) return authority.starts_with("[::1]");
  const std::string host(authority.substr(0, authority.find(':')));
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost";
}

}  // namespace

void refuse_foreign_pages(const Request& request, std::string_view public_url) {
  const RequestHeaders& headers = request.headers;
  const std::string_view public_authority = authority_of(public_url);
  if (!headers.host.empty() && !names_loopback(headers.host) && headers.host != public_authority) {
    throw HttpError(
        403, "Host: with --no-auth the server answers only as localhost or as its --public-url, not as " +
                 excerpt(headers.host));
  }
  if (request.method == Method::get) return;

  const std::string_view origin = authority_of(headers.origin);
  const bool own_origin = !origin.empty() && (origin == headers.host || origin == public_authority);
  if (!headers.origin.empty() && !own_origin) {
    throw HttpError(403, "Origin: a page from " + excerpt(headers.origin) + " may not write to this server");
  }
  const std::string& site = headers.sec_fetch_site;
  if (!site.empty() && site != "same-origin" && site != "none") {
    throw HttpError(403, "Sec-Fetch-Site: another site's page may not write to this server");
  }
}

}  // namespace convwatch::server
