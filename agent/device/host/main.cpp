#include "agent/device/host/host_device.h"
#include "agent/library/onednn/onednn_library.h"
#include "agent/worker/worker_main.h"

int main(int argc, char** argv) {
  using namespace convwatch::agent;
  return worker_main(argc, argv, open_host_device, {{Backend::onednn, load_onednn}});
}
