#pragma once

#include <string>
#include <string_view>

#include "server/detect/finding.h"

namespace convwatch::server {

// Shell commands; empty where there is none.
struct Commands {
  std::string reproduce;
  std::string driver;  // for MIOpenDriver
};

// `result` is the one behind the finding, and needs no more than its problem; `library` is its run's
// environment.library. A command is one line, so that what is copied is what was seen.
Commands commands_for(const Finding& finding, std::string_view library, const Result& result);

}  // namespace convwatch::server
