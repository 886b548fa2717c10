#include "server/api/services.h"
#include "server/http/static_file.h"

namespace convwatch {
std::span<const EmbeddedFile> api_files();
std::span<const EmbeddedFile> dashboard_files();
}  // namespace convwatch

namespace convwatch::server {
namespace {

Handler serving(const EmbeddedFile& file) {
  return [served = StaticFile(file)](Request& request) { return served.serve(request); };
}

}  // namespace

// These hold no data, so they stay open with private reads: the dashboard must load before it can ask for a
// token.
void add_file_routes(Router& router, Services& /*services*/) {
  router.add_immediate("/api/v1/openapi.json", serving(api_files().front()));
  for (const EmbeddedFile& file : dashboard_files()) {
    if (file.name == "index.html") {
      router.set_fallback(serving(file));
    } else {
      router.add_immediate("/" + std::string(file.name), serving(file));
    }
  }
}

}  // namespace convwatch::server
