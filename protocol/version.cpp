#include "protocol/version.h"

namespace convwatch {

std::string_view version() {
  return CONVWATCH_VERSION;
}

}  // namespace convwatch
