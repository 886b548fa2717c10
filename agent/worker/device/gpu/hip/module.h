#pragma once

#include <span>
#include <string>

#include "agent/worker/device/gpu/hip/api.h"
#include "protocol/embedded_file.h"

namespace convwatch::agent::gpu {

// Kernels, compiled for the current card and loaded until the process ends. Calls throw CannotRun or Failure.
class Module {
 public:
  // `source` is what convwatch_kernels() embedded.
  explicit Module(std::span<const EmbeddedFile> source);

  hipFunction_t function(const char* name) const;

 private:
  std::string code_;
  hipModule_t module_ = nullptr;
};

template <std::span<const EmbeddedFile> (*Source)()>
const Module& module_of() {
  static const Module loaded(Source());
  return loaded;
}

}  // namespace convwatch::agent::gpu
