#include <cstdlib>
#include <string>

#include "agent/worker/device/host/parallel.h"
#include "agent/worker/library/onednn/onednn_library.h"
#include "agent/worker/worker_main.h"

namespace {

// Defaults for the library's OpenMP runtime, which reads them as it loads. The user's settings win.
void configure_openmp() {
  // The runtime knows nothing of a container's CPU quota.
  setenv("OMP_NUM_THREADS", std::to_string(convwatch::agent::host_threads()).c_str(), 0);
  // GCC's spins for milliseconds at a barrier. Beside any other busy process that keeps the awaited thread
  // off the CPU, and a short kernel takes a whole time slice.
  if (std::getenv("OMP_WAIT_POLICY") == nullptr) setenv("GOMP_SPINCOUNT", "10000", 0);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace convwatch::agent;
  configure_openmp();
  return worker_main(argc, argv, open_host_platform, {{Backend::onednn, load_onednn}});
}
