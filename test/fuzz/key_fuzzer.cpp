#include "protocol/ops/conv/driver_command.h"
#include "test/fuzz/target.h"

using namespace convwatch;
using namespace convwatch::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::optional<ConvProblem> problem = accepted(data, size, parse_problem_key).value_or(std::nullopt);
  if (!problem) return 0;
  require(to_key(*problem) == std::string(data, data + size), "a problem has one key");
  require(problem->largest_tensor_bytes() > 0 && problem->flops() > 0, "sizes do not overflow");
  require(parse_driver_command(to_driver_command(*problem)).value().problems == std::vector{*problem},
          "a problem reads back from its MIOpenDriver command");
  return 0;
}
