#include "protocol/run_json.h"
#include "test/fuzz/target.h"

using namespace convwatch;
using namespace convwatch::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (const std::optional<Run> run = accepted(data, size, parse_run)) {
    require(parse_run(to_json(*run)) == *run, "a run reads back from its document");
  }
  return 0;
}
