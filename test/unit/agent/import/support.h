#pragma once

#include <gmock/gmock.h>

#include "agent/import/import.h"
#include "protocol/run_json.h"

namespace convwatch::agent {

// Imports `text`, and checks that the results are fit for a run document.
inline Imported import_checked(const std::string& text, std::string_view path = "f") {
  Imported imported = import_content(text, path);
  const Run run{.id = "1",
                .target = "t",
                .suite = imported.suite,
                .build = {.label = "b"},
                .environment = imported.environment,
                .results = imported.results};
  EXPECT_TRUE(parse_run(to_json(run)) == run);
  return imported;
}

inline auto refuses(const std::string& cause) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(cause));
}

}  // namespace convwatch::agent
