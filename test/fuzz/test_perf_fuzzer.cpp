#include "test/fuzz/import_target.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return convwatch::fuzzing::fuzz_import(data, size, convwatch::agent::ImportFormat::miopen_test_perf);
}
