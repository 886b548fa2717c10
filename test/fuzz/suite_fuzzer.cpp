#include <set>

#include "protocol/ops/facts.h"
#include "protocol/run.h"
#include "test/fuzz/target.h"
#include "workloads/input/file.h"
#include "workloads/suite.h"

using namespace convwatch;
using namespace convwatch::fuzzing;

// Layer files, command lists and MIOpen logs.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto suite = accepted(data, size, [](std::string bytes) {
    return parse_suite(input::decode(std::move(bytes), "f", 1 << 20), "f");
  });
  if (!suite) return 0;
  const auto is_name = [](const std::string& text) {
    return clean_text(text, run_limits::kNameBytes) == text;
  };
  require(!suite->layers.empty() && !suite->name.empty() && is_name(suite->name),
          "a suite has layers and a name");
  std::set<std::string> keys;
  for (const Layer& layer : suite->layers) {
    require(facts_of(layer.problem).known, "each problem is valid");
    require(keys.insert(layer.problem).second, "each problem appears once");
    require(layer.count >= 1 && is_name(layer.name), "a run document can hold each layer");
  }
  return 0;
}
