// convwatch-worker-cuda and convwatch-worker-hip.
#include "agent/worker/worker_main.h"

#ifdef CONVWATCH_HIP
#include "agent/worker/library/miopen/miopen_library.h"
#else
#include "agent/worker/library/cudnn/cudnn_library.h"
#endif

int main(int argc, char** argv) {
  using namespace convwatch::agent;
#ifdef CONVWATCH_HIP
  return worker_main(argc, argv, open_gpu_platform, {{Backend::miopen, load_miopen}});
#else
  return worker_main(argc, argv, open_gpu_platform, {{Backend::cudnn, load_cudnn}});
#endif
}
