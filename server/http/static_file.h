#pragma once

#include <string>
#include <string_view>

#include "protocol/embedded_file.h"
#include "server/http/message.h"

namespace convwatch::server {

// An embedded file, served zipped where the client takes that, and not at all where it has it already.
class StaticFile {
 public:
  explicit StaticFile(const EmbeddedFile& file);

  Response serve(const Request& request) const;

 private:
  std::string_view content_;
  std::string zipped_;
  std::string content_type_;
  std::string tag_;
};

}  // namespace convwatch::server
