#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"
#include "test/fuzz/target.h"

using namespace convwatch;
using namespace convwatch::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::optional<ProblemFacts> facts = accepted(data, size, facts_of);
  if (!facts || !facts->known) return 0;
  const std::string key(data, data + size);
  require(vary(key, {}) == key, "a problem has one key");
  require(facts->largest_tensor_bytes > 0 && facts->flops > 0, "sizes do not overflow");
  // The driver has no flag for TF32 in a recurrent layer.
  const bool is_fp32_there = facts->operation == "rnn" && facts->dtype == DataType::tf32;
  require(parse_driver_command(driver_command_of(key)).value().problems ==
              std::vector{is_fp32_there ? vary(key, {.dtype = DataType::fp32}) : key},
          "a problem reads back from its MIOpenDriver command");
  return 0;
}
