#include "agent/worker/library/miopen/miopen_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <optional>

#include "agent/worker/library/miopen/conv.h"
#include "agent/worker/library/miopen/fresh_state.h"
#include "agent/worker/library/miopen/hip_runtime.h"

namespace convwatch::agent {
namespace {

std::vector<std::string> usual_names() {
  const char* rocm = std::getenv("ROCM_PATH");
  return {"libMIOpen.so.1", "libMIOpen.so", fmt::format("{}/lib/libMIOpen.so.1", rocm ? rocm : "/opt/rocm")};
}

// In a build with the hipDNN wrapper, libMIOpen.so only forwards, and the file that changes is the one behind
// it.
std::string file_with_solvers(const SharedLibrary& library) {
  Dl_info object{};
  const auto implementation = library.find<void()>("miopenCreate_impl");
  const bool wrapped = implementation && dladdr(reinterpret_cast<void*>(implementation), &object) != 0;
  return wrapped ? object.dli_fname : library.path();
}

class MiopenLibrary : public Library {
 public:
  MiopenLibrary(Device& device, const Setup& setup) : library_(setup.library, usual_names()) {
    miopen::require_shared_runtime(library_, device);
    session_.emplace(library_, device, setup.selection);
    std::array<std::size_t, 3> version{};
    session_->api.call(session_->api.get_version, &version[0], &version[1], &version[2]);
    version_ = fmt::format("{}.{}.{}", version[0], version[1], version[2]);
  }

  StringMap environment() const override {
    return {
        {"library", "miopen"}, {"library_version", version_}, {"library_path", file_with_solvers(library_)}};
  }

  std::unique_ptr<Solvers> solvers(std::string_view key) override {
    if (operation_of(key) == "conv") return miopen::conv_solvers(*session_, key);
    throw no_such_operation("MIOpen", key);
  }

 private:
  miopen::FreshState state_;
  SharedLibrary library_;
  std::optional<miopen::Session> session_;
  std::string version_;
};

}  // namespace

std::unique_ptr<Library> load_miopen(Device& device, const Setup& setup) try {
  return std::make_unique<MiopenLibrary>(device, setup);
} catch (const Failure& failure) {
  throw CannotRun(std::string("MIOpen does not start: ") + failure.what());
}

}  // namespace convwatch::agent
