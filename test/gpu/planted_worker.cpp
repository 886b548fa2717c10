// A worker with the real GPU device and a library of faulty kernels, for test/integration/test_gpu.py.
#include <algorithm>
#include <array>

#include "agent/worker/device/gpu/handles.h"
#include "agent/worker/device/gpu/launch.h"
#include "agent/worker/ops/conv/tensors.h"
#include "agent/worker/worker_main.h"
#include "protocol/ops/conv/problem.h"
#include "test/gpu/planted_kernels.h"

namespace convwatch {
std::span<const EmbeddedFile> planted_kernels();
}

namespace convwatch::agent::gpu {
namespace {

constexpr int kBlocks = 1024;
// A hang to the test, yet one that leaves the card by itself.
constexpr long long kStallMs = 10'000;

// The solvers' ids, in the order of Fault.
constexpr std::array<std::string_view, 6> kIds{"healthy",      "overrun", "wild_write",
                                               "wrapped_read", "stall",   "wrapped_write"};

class PlantedPlan final : public Plan {
 public:
  PlantedPlan(Stream stream, const ConvProblem& problem, Fault fault)
      : stream_(stream), problem_(problem), fault_(fault) {}

  std::size_t workspace_bytes() const override { return 0; }

  void launch(const Operands& operands, void*) override {
    const ConvTensors tensors = conv_tensors(operands);
    const Pointwise convolution{
        problem_.x_elements() / problem_.c, problem_.c, problem_.k, tensors.x, tensors.w, tensors.y};
    const auto kernel = GPU_KERNEL(planted_kernels, planted_pointwise);
    require(kernel({stream_, kBlocks, kBlockThreads}, convolution, fault_, kStallMs * tick_rate_khz()),
            "run the planted kernel");
  }

 private:
  Stream stream_;
  ConvProblem problem_;
  Fault fault_;
};

class PlantedSolvers final : public Solvers {
 public:
  PlantedSolvers(Stream stream, const ConvProblem& problem) : stream_(stream), problem_(problem) {}

  std::vector<Solver> ranked(const Operands& operands) override { return all(operands); }

  std::vector<Solver> all(const Operands&) override {
    std::vector<Solver> solvers(kIds.size());
    std::ranges::transform(kIds, solvers.begin(),
                           [](std::string_view id) { return Solver{std::string(id)}; });
    return solvers;
  }

  std::unique_ptr<Plan> plan(const Solver& solver) override {
    const auto fault = static_cast<Fault>(std::ranges::find(kIds, solver.id) - kIds.begin());
    return std::make_unique<PlantedPlan>(stream_, problem_, fault);
  }

 private:
  Stream stream_;
  ConvProblem problem_;
};

class PlantedLibrary final : public Library {
 public:
  explicit PlantedLibrary(Device& device) : stream_(static_cast<Stream>(device.stream())) {}

  StringMap environment() const override { return {{"library", "planted"}, {"library_version", "1"}}; }

  std::unique_ptr<Solvers> solvers(std::string_view key) override {
    const ConvProblem problem = parse_conv_key(key);
    const ConvProblem pointwise{.dtype = DataType::fp16,
                                .layout = Layout::nhwc,
                                .n = problem.n,
                                .c = problem.c,
                                .k = problem.k,
                                .input = problem.input};
    if (problem != pointwise) throw Failure(Status::unsupported, "only forward 1x1 in fp16 NHWC is planted");
    return std::make_unique<PlantedSolvers>(stream_, problem);
  }

 private:
  Stream stream_;
};

}  // namespace
}  // namespace convwatch::agent::gpu

int main(int argc, char** argv) {
  using namespace convwatch::agent;
  const auto planted = [](Device& device, const Setup&) {
    return std::make_unique<gpu::PlantedLibrary>(device);
  };
  return worker_main(argc, argv, open_gpu_platform, {{Backend::cudnn, planted}, {Backend::miopen, planted}});
}
