// The CUDA worker with the real cuDNN, where each launch of some problems is followed by a kernel that spins.
// PLANTED_DELAYS names them: "KEY NANOSECONDS KEY NANOSECONDS ...".
#include <cstdlib>
#include <map>
#include <sstream>

#include "agent/worker/device/gpu/handles.h"
#include "agent/worker/device/gpu/launch.h"
#include "agent/worker/library/cudnn/cudnn_library.h"
#include "agent/worker/worker_main.h"
#include "test/gpu/planted_kernels.h"

namespace convwatch::agent::gpu {
namespace {

struct Delay {
  Stream stream;
  long long ticks;
};

class DelayedPlan final : public Plan {
 public:
  DelayedPlan(std::unique_ptr<Plan> plan, Delay delay) : plan_(std::move(plan)), delay_(delay) {}

  std::size_t workspace_bytes() const override { return plan_->workspace_bytes(); }
  Arithmetic arithmetic() const override { return plan_->arithmetic(); }

  void launch(const Operands& operands, void* workspace) override {
    plan_->launch(operands, workspace);
    require(GPU_KERNEL(planted_kernels, planted_delay)({delay_.stream, 1, 1}, delay_.ticks), "run the delay");
  }

 private:
  std::unique_ptr<Plan> plan_;
  Delay delay_;
};

// For convolutions, whose plans need no preparing.
class DelayedSolvers final : public Solvers {
 public:
  DelayedSolvers(std::unique_ptr<Solvers> solvers, Delay delay)
      : solvers_(std::move(solvers)), delay_(delay) {}

  std::vector<Solver> ranked(const Operands& operands) override { return solvers_->ranked(operands); }
  std::vector<Solver> all(const Operands& operands) override { return solvers_->all(operands); }
  std::unique_ptr<Plan> plan(const Solver& solver) override {
    return std::make_unique<DelayedPlan>(solvers_->plan(solver), delay_);
  }

 private:
  std::unique_ptr<Solvers> solvers_;
  Delay delay_;
};

class DelayedLibrary final : public Library {
 public:
  DelayedLibrary(Device& device, const Setup& setup) : library_(load_cudnn(device, setup)) {
    const char* given = std::getenv("PLANTED_DELAYS");
    std::istringstream words(given != nullptr ? given : "");
    std::string key;
    for (long long ns = 0; words >> key >> ns;)
      delays_[key] = {static_cast<Stream>(device.stream()), ns * tick_rate_khz() / 1'000'000};
  }

  StringMap environment() const override { return library_->environment(); }

  std::vector<Compilation> plan_ahead(const Lookahead& ahead) override { return library_->plan_ahead(ahead); }

  std::unique_ptr<Solvers> solvers(std::string_view key) override {
    const auto delay = delays_.find(key);
    if (delay == delays_.end()) return library_->solvers(key);
    return std::make_unique<DelayedSolvers>(library_->solvers(key), delay->second);
  }

 private:
  std::unique_ptr<Library> library_;
  std::map<std::string, Delay, std::less<>> delays_;
};

}  // namespace
}  // namespace convwatch::agent::gpu

int main(int argc, char** argv) {
  using namespace convwatch::agent;
  const auto delayed = [](Device& device, const Setup& setup) {
    return std::make_unique<gpu::DelayedLibrary>(device, setup);
  };
  return worker_main(argc, argv, open_gpu_platform, {{Backend::cudnn, delayed}});
}
