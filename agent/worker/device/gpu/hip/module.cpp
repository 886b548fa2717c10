#include "agent/worker/device/gpu/hip/module.h"

#include <fmt/format.h>

#include "agent/worker/device/gpu/handles.h"
#include "agent/worker/device/gpu/hip/code_cache.h"
#include "agent/worker/device/gpu/hip/compiler.h"

namespace convwatch::agent::gpu {
namespace {

std::string current_architecture() {
  int device = 0;
  require(hipGetDevice(&device), "tell its device");
  Properties properties;
  require(read_properties(&properties, device), "read the device's properties");
  return properties.gcnArchName;
}

}  // namespace

Module::Module(std::span<const EmbeddedFile> source) {
  const std::string text(source.front().content);
  const std::string architecture = current_architecture();
  // The runtime may read the code for as long as the module lives.
  code_ = cached_code(fmt::format("{} {} {}", runtime_version(), architecture, text),
                      [&] { return compile(text, architecture); });
  require(hipModuleLoadData(&module_, code_.data()), "load our kernels");
}

hipFunction_t Module::function(const char* name) const {
  hipFunction_t function = nullptr;
  require(hipModuleGetFunction(&function, module_, name), "find one of our kernels");
  return function;
}

}  // namespace convwatch::agent::gpu
