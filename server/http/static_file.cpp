#include "server/http/static_file.h"

#include <cstdlib>

#include "protocol/gzip.h"
#include "server/support/secrets.h"

namespace convwatch::server {
namespace {

std::string content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".txt")) return "text/plain; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  if (name.ends_with(".json")) return "application/json";
  return "application/octet-stream";
}

bool accepts_gzip(std::string accepted) {
  std::erase(accepted, ' ');
  constexpr std::string_view kWeighted = "gzip;q=";
  const std::size_t weight = accepted.find(kWeighted);
  if (weight != std::string::npos)
    return std::strtod(accepted.c_str() + weight + kWeighted.size(), nullptr) > 0;
  return accepted.find("gzip") != std::string::npos;
}

}  // namespace

StaticFile::StaticFile(const EmbeddedFile& file)
    : content_(file.content),
      zipped_(gzip(file.content, Compression::small)),
      content_type_(content_type_of(file.name)),
      tag_('"' + fingerprint(file.content) + '"') {}

Response StaticFile::serve(const Request& request) const {
  // The tag is weak because it stands for both encodings.
  Response response{
      .headers = {{"ETag", "W/" + tag_}, {"Cache-Control", "no-cache"}, {"Vary", "Accept-Encoding"}}};
  if (request.headers.if_none_match.find(tag_) != std::string::npos) {
    response.status = 304;
    return response;
  }
  response.content_type = content_type_;
  if (accepts_gzip(request.headers.accept_encoding)) {
    response.headers.emplace_back("Content-Encoding", "gzip");
    response.body = zipped_;
  } else {
    response.body = content_;
  }
  return response;
}

}  // namespace convwatch::server
