// The speed of the full check, in the convolution's own fp64 operations a second.
//
//   reference_bench_cuda SUITE BATCH DTYPE LAYOUT
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "agent/worker/ops/conv/gpu/gpu_reference.h"
#include "workloads/suite.h"

namespace convwatch::agent {
namespace {

constexpr int kRepeats = 2;

// The output is as random as the inputs. It is all wrong, so the tolerance is wide, to take a healthy path.
double check_seconds(Device& device, ConvReference& reference, const ConvProblem& problem) {
  std::vector<Buffer> buffers;
  for (const std::int64_t elements : {problem.x_elements(), problem.w_elements(), problem.y_elements()}) {
    buffers.push_back(device.allocate(elements * element_bytes(problem.dtype)));
    device.fill_random(buffers.back().get(), elements,
                       {.format = format_of(problem.dtype), .seed = buffers.size()});
  }
  const ConvTensors tensors{buffers[0].get(), buffers[1].get(), buffers[2].get()};
  const auto check = [&] {
    reference.check(geometry_of(problem), tensors, {.tolerance = {.absolute = 1e9F}});
  };
  return std::ranges::min(device.time(check, kRepeats, 0)) / 1000;
}

void report(std::string_view name, double flops, double seconds, double expected_seconds) {
  fmt::print("{:9.3f} ms (expected {:9.3f}) {:6.2f} TFLOP/s  {}\n", seconds * 1e3, expected_seconds * 1e3,
             flops / seconds / 1e12, name);
}

void run(const Suite& suite) {
  const auto device = open_gpu_device({});
  const auto reference = make_gpu_conv_reference(*device);
  double total_flops = 0, total_seconds = 0, total_expected = 0;
  for (const Layer& layer : suite.layers) {
    const ConvProblem problem = untransposed(parse_conv_key(layer.problem));
    const double seconds = check_seconds(*device, *reference, problem);
    const double expected = reference->full_check_seconds(geometry_of(problem));
    report(layer.problem, problem.flops(), seconds, expected);
    total_flops += problem.flops();
    total_seconds += seconds;
    total_expected += expected;
  }
  report(suite.name, total_flops, total_seconds, total_expected);
}

}  // namespace
}  // namespace convwatch::agent

int main(int argc, char** argv) try {
  using namespace convwatch;
  if (argc != 5) throw std::runtime_error("usage: reference_bench SUITE BATCH DTYPE LAYOUT");
  agent::run(load_suite(argv[1], {.batch = std::stoll(argv[2]),
                                  .dtype = parse_enum<DataType>(argv[3], "type"),
                                  .layout = parse_enum<Layout>(argv[4], "layout")}));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
