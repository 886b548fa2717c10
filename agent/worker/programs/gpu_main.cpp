// convwatch-worker-cuda and convwatch-worker-hip.
#include "agent/worker/worker_main.h"

#ifdef CONVWATCH_HIP
#include "agent/worker/device/gpu/hip/api.h"
#include "agent/worker/library/miopen/miopen_library.h"
#else
#include <thread>

#include "agent/worker/library/cudnn/cudnn_library.h"
#include "agent/worker/library/cudnn/locate.h"
#endif

namespace convwatch::agent {
namespace {

#ifdef CONVWATCH_HIP
// The library comes first, since it decides which HIP runtime this process has.
Platform open_platform_of_miopen(const Setup& setup) {
  try {
    gpu::bind_runtime(open_miopen(setup));
  } catch (const CannotRun& error) {
    const std::string why = gpu::why_no_driver();
    if (why.empty() || !setup.library.empty()) throw;
    throw CannotRun("no HIP device: " + why + "; also, " + error.what());
  }
  return open_gpu_platform(setup);
}
#else
// Making a context is mostly waiting for the driver.
Platform open_platform_of_cudnn(const Setup& setup) {
  const std::jthread loading(cudnn::preload, setup.library);
  return open_gpu_platform(setup);
}
#endif

}  // namespace
}  // namespace convwatch::agent

int main(int argc, char** argv) {
  using namespace convwatch::agent;
#ifdef CONVWATCH_HIP
  return worker_main(argc, argv, open_platform_of_miopen, {{Backend::miopen, load_miopen}});
#else
  return worker_main(argc, argv, open_platform_of_cudnn, {{Backend::cudnn, load_cudnn}});
#endif
}
