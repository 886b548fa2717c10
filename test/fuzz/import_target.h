#pragma once

#include "agent/import/import.h"
#include "protocol/run_json.h"
#include "test/fuzz/target.h"
#include "workloads/input/file.h"

namespace convwatch::fuzzing {

// Whatever an importer accepts must make a run document that the server accepts.
inline int fuzz_import(const std::uint8_t* data, std::size_t size, agent::ImportFormat format) {
  for (const agent::ImportFormat tried : {format, agent::ImportFormat::automatic}) {
    const auto imported = accepted(data, size, [&](std::string bytes) {
      return agent::import_content(input::decode(std::move(bytes), "f", 1 << 20), "f", tried);
    });
    if (!imported) continue;
    const Run run{.id = "1",
                  .target = imported->target.empty() ? "t" : imported->target,
                  .suite = imported->suite,
                  .build = {.label = "b", .date = imported->build_date.value_or(Timestamp())},
                  .environment = imported->environment,
                  .results = imported->results};
    require(!run.results.empty(), "an import has results");
    require(parse_run(to_json(run)) == run, "an import reads back from its document");
  }
  return 0;
}

}  // namespace convwatch::fuzzing
