#include "agent/cli/no_verdict.h"

#include <array>
#include <system_error>

#include "agent/client/files.h"
#include "agent/report/junit.h"
#include "agent/report/page.h"

namespace convwatch::agent {
namespace {

void replace(const std::string& path, std::string_view content) try {
  if (is_plain_file(path)) write_file(path, content);
} catch (const std::system_error&) {
  return;  // the Publisher refuses such a file
}

}  // namespace

void leave_no_verdict(const Destination& destination, const std::string& cause) {
  const std::array gaps{"there is no verdict: " + cause};
  Page page(Markup::markdown);
  page.line("WARNING: " + gaps[0]);
  replace(destination.markdown, page.str());
  replace(destination.junit, junit_report({}, false, gaps));
}

}  // namespace convwatch::agent
