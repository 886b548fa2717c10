#pragma once

#include <span>
#include <string_view>

namespace convwatch {

// A file compiled into the program by convwatch_embed (cmake/Embed.cmake). Both views live as long as it
// does.
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace convwatch
