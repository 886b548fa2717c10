#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

#include "protocol/input_error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

// A parser may refuse its input with InputError. Any other exception is a fault, and so is accepting an input
// and giving a value that breaks the parser's contract.
namespace convwatch::fuzzing {

inline void require(bool holds, const char* contract) {
  if (holds) return;
  std::fprintf(stderr, "broken contract: %s\n", contract);
  std::abort();
}

template <class Parser>
auto accepted(const std::uint8_t* data, std::size_t size, Parser parse)
    -> std::optional<decltype(parse(""))> {
  try {
    return parse(std::string(data, data + size));
  } catch (const InputError& error) {
    require(*error.what() != '\0', "a refusal names its cause");
    return std::nullopt;
  }
}

}  // namespace convwatch::fuzzing
