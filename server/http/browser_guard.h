#pragma once

#include <string_view>

#include "server/http/message.h"

namespace convwatch::server {

// For a server without tokens, which trusts whoever can reach its loopback address. That includes the user's
// browser, and so every page that it shows. Throws HttpError 403 for a write that another page caused, and
// for any request under a foreign host name, which is how DNS rebinding arrives. Programs such as curl pass.
// `public_url` is one more address that counts as this server's; it may be empty.
void refuse_foreign_pages(const Request& request, std::string_view public_url);

}  // namespace convwatch::server
