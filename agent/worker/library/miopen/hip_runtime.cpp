#include "agent/worker/library/miopen/hip_runtime.h"

#include <fmt/core.h>
#include <link.h>

#include <filesystem>
#include <string>
#include <vector>

namespace convwatch::agent::miopen {
namespace {

// In the order of loading.
std::vector<std::string> loaded_hip_runtimes() {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
        if (std::filesystem::path(object->dlpi_name).filename().string().starts_with("libamdhip64")) {
          static_cast<std::vector<std::string>*>(found)->emplace_back(object->dlpi_name);
        }
        return 0;
      },
      &files);
  return files;
}

}  // namespace

void require_shared_runtime(const SharedLibrary& library, Device& device) {
  if (const auto runtimes = loaded_hip_runtimes(); runtimes.size() > 1) {
    throw CannotRun(
        fmt::format("{} brings a second HIP runtime, {}, beside {}: "
                    "see that LD_PRELOAD and LD_LIBRARY_PATH name no other ROCm",
                    library.path(), runtimes.back(), runtimes.front()));
  }
  // A lookup through the library's handle covers what it depends on, and nothing else.
  const bool uses_hip = library.find<void()>("hipMalloc") != nullptr;
  const bool on_gpu = device.stream() != nullptr;
  if (uses_hip && !on_gpu) throw CannotRun(library.path() + " needs a GPU, and this worker has host memory");
  if (!uses_hip && on_gpu) throw CannotRun(library.path() + " is not a HIP build of MIOpen");
}

}  // namespace convwatch::agent::miopen
