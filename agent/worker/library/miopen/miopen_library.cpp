#include "agent/worker/library/miopen/miopen_library.h"

#include <fmt/core.h>

#include <cstdlib>
#include <optional>

#include "agent/worker/library/miopen/conv.h"
#include "agent/worker/library/miopen/fresh_state.h"
#include "agent/worker/library/miopen/hip_runtime.h"
#include "agent/worker/library/miopen/installation.h"
#include "agent/worker/library/miopen/rnn.h"

namespace convwatch::agent {
namespace {

std::vector<std::string> usual_names() {
  const char* rocm = std::getenv("ROCM_PATH");
  return {"libMIOpen.so.1", "libMIOpen.so", fmt::format("{}/lib/libMIOpen.so.1", rocm ? rocm : "/opt/rocm")};
}

// Such as gfx942. Empty for the host.
std::string architecture_of(const Device& device) {
  const std::string architecture = device.environment()["architecture"];
  return architecture.substr(0, architecture.find(':'));
}

class MiopenLibrary : public Library {
 public:
  MiopenLibrary(Device& device, const Setup& setup)
      : library_(open_miopen(setup)),
        installation_(miopen::survey(library_, architecture_of(device))),
        state_([this] { return miopen::build_key(library_, installation_); }) {
    miopen::require_shared_runtime(library_, device);
    session_.emplace(library_, device, architecture_of(device), setup.selection);
    const auto& version = session_->version;
    version_ = fmt::format("{}.{}.{}", version[0], version[1], version[2]);
  }

  StringMap environment() const override {
    return {{"library", "miopen"},
            {"library_version", version_},
            {"library_path", miopen::file_with_solvers(library_)}};
  }

  Installation installation() const override { return installation_; }

  // The newest Find leaves the naive solver out where it is slow. The user's settings win.
  void skip_no_solver() override {
    setenv("MIOPEN_NAIVE_TIMEOUT", "0", /*replace=*/0);
    setenv("MIOPEN_NAIVE_DISABLE_IF_ALT", "0", /*replace=*/0);
  }

  std::unique_ptr<Solvers> solvers(std::string_view key) override {
    if (operation_of(key) == "conv") return miopen::conv_solvers(*session_, key);
    if (operation_of(key) == "rnn") return miopen::rnn_solvers(*session_, library_, key);
    throw no_such_operation("MIOpen", key);
  }

 private:
  SharedLibrary library_;
  Installation installation_;
  miopen::FreshState state_;
  std::optional<miopen::Session> session_;
  std::string version_;
};

}  // namespace

SharedLibrary open_miopen(const Setup& setup) {
  return {setup.library, usual_names()};
}

std::unique_ptr<Library> load_miopen(Device& device, const Setup& setup) try {
  return std::make_unique<MiopenLibrary>(device, setup);
} catch (const Failure& failure) {
  throw CannotRun(std::string("MIOpen does not start: ") + failure.what());
}

}  // namespace convwatch::agent
