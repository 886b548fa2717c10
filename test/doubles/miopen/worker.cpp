// The HIP worker, but with the host as its device: the doubles compute in host memory.
#include "agent/worker/library/miopen/miopen_library.h"
#include "agent/worker/worker_main.h"

int main(int argc, char** argv) {
  using namespace convwatch::agent;
  return worker_main(argc, argv, open_host_platform, {{Backend::miopen, load_miopen}});
}
