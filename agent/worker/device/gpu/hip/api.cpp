#include "agent/worker/device/gpu/hip/api.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <functional>

#include "agent/wire/job.h"

namespace convwatch::agent::gpu {
namespace {

namespace fs = std::filesystem;

struct Binding {
  const PropertiesLayout* layout = nullptr;
  hipError_t (*get_properties)(void*, int) = nullptr;
  std::string runtime_file;
  std::string linked_compiler;  // empty unless the library or the runtime brings hiprtc along
};

Binding& binding() {
  static Binding bound;
  return bound;
}

}  // namespace

void bind_runtime(const SharedLibrary& library) {
  const std::string file = library.file_with("hipMalloc");
  if (file.empty()) throw CannotRun(library.path() + " is not a HIP build: it loads no libamdhip64");
  // Opened by itself, so that a message about a missing function names the runtime.
  const SharedLibrary runtime(file, {});
#define CONVWATCH_BIND(name, ...) name = runtime.get<__VA_ARGS__>(#name);
  CONVWATCH_HIP_FUNCTIONS(CONVWATCH_BIND)
#undef CONVWATCH_BIND
#define CONVWATCH_FIND(name, ...) name = runtime.find<__VA_ARGS__>(#name);
  CONVWATCH_HIP_CAPTURE_FUNCTIONS(CONVWATCH_FIND)
#undef CONVWATCH_FIND
  const PropertiesLayout& layout =
      runtime.find<void()>(kPropertiesSince6.function) != nullptr ? kPropertiesSince6 : kPropertiesBefore6;
  binding() = {&layout, runtime.get<hipError_t(void*, int)>(layout.function), file,
               library.file_with("hiprtcCompileProgram")};
}

void require_runtime() try {
  if (binding().layout != nullptr) return;
  const char* rocm = std::getenv("ROCM_PATH");
  bind_runtime(SharedLibrary("", {fmt::format("{}/lib/libamdhip64.so", rocm != nullptr ? rocm : "/opt/rocm"),
                                  "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"}));
} catch (const CannotRun& error) {
  throw CannotRun(std::string("no HIP device: ") + error.what());
}

hipError_t read_properties(Properties* properties, int device) {
  // Well above the struct's size in any release.
  alignas(std::max_align_t) std::array<char, 8192> raw{};
  const hipError_t error = binding().get_properties(raw.data(), device);
  const PropertiesLayout& layout = *binding().layout;
  properties->name = raw.data();
  properties->gcnArchName = &raw.at(layout.architecture);
  std::memcpy(&properties->totalGlobalMem, &raw.at(layout.memory), sizeof(std::size_t));
  std::memcpy(&properties->multiProcessorCount, &raw.at(layout.multiprocessors), sizeof(int));
  return error;
}

bool can_capture() {
#define CONVWATCH_IS_BOUND(name, ...) (name) != nullptr,
  return std::ranges::all_of(std::array{CONVWATCH_HIP_CAPTURE_FUNCTIONS(CONVWATCH_IS_BOUND)},
                             std::identity());
#undef CONVWATCH_IS_BOUND
}

int runtime_version() {
  int version = 0;
  return hipRuntimeGetVersion(&version) == hipSuccess ? version : 0;
}

std::string compiler_library() {
  if (!binding().linked_compiler.empty()) return binding().linked_compiler;
  std::string versioned = fmt::format("libhiprtc.so.{}", runtime_version() / 10'000'000);
  // PyTorch ships it without a version.
  for (const char* name : {versioned.c_str(), "libhiprtc.so"}) {
    const fs::path beside = fs::path(binding().runtime_file).replace_filename(name);
    if (std::error_code ignored; fs::exists(beside, ignored)) return beside;
  }
  return versioned;
}

std::string why_no_driver() {
  if (access("/dev/kfd", F_OK) != 0)
    return "/dev/kfd is missing, so the amdgpu driver is not loaded or not passed in";
  if (access("/dev/kfd", R_OK | W_OK) != 0)
    return "this user may not open /dev/kfd; join the group that owns it";
  return {};
}

}  // namespace convwatch::agent::gpu
