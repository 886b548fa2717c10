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

// `result` is the finding's first bad result; it needs no more than its problem.
Commands commands_for(const Finding& finding, std::string_view target, const Result& result);

}  // namespace convwatch::server
