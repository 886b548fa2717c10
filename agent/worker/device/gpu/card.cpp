#include "agent/worker/device/gpu/card.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <future>

#include "agent/worker/device/gpu/handles.h"
#include "agent/worker/device/gpu/monitor/amd_card_name.h"

namespace convwatch::agent::gpu {
namespace {

#ifdef CONVWATCH_HIP

std::string why_no_device(Error error) {
  const std::string why = why_no_driver();
  return why.empty() ? hipGetErrorString(error) : why;
}

// HIP's UUID differs between releases, so the id comes from the driver, or else from where the card sits.
StringMap identity(const Properties& properties, const std::string& pci_address, const StringMap& driver) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return {{"device",
           amd_card_name(properties.name, properties.gcnArchName, properties.multiProcessorCount, driver)},
          {"device_id", fmt::format("{}/{}", host.data(), pci_address)},
          {"architecture", properties.gcnArchName}};
}

std::string version_text(int version) {
  return fmt::format("{}.{}.{}", version / 10'000'000, version / 100'000 % 100, version % 100'000);
}

std::unique_ptr<Monitor> open_monitor(const std::string& pci_address) {
  return open_amdgpu_monitor(pci_address);
}

#else

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string why_no_device(Error error) {
  int supported = 0;
  if (error != cudaErrorInsufficientDriver || cudaDriverGetVersion(&supported) != cudaSuccess) {
    return cudaGetErrorString(error);
  }
  if (supported == 0) return "NVIDIA's driver is not installed";
  return fmt::format("the driver supports CUDA {}, and this worker was built with CUDA {}",
                     version_text(supported), version_text(CUDART_VERSION));
}

Error read_properties(Properties* properties, int index) {
  return cudaGetDeviceProperties(properties, index);
}

StringMap identity(const Properties& properties, const std::string& /*pci_address*/,
                   const StringMap& /*driver*/) {
  std::string uuid = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) uuid += '-';
    uuid += fmt::format("{:02x}", static_cast<unsigned char>(properties.uuid.bytes[i]));
  }
  return {{"device", properties.name},
          {"device_id", uuid},
          {"architecture", fmt::format("sm_{}{}", properties.major, properties.minor)}};
}

std::unique_ptr<Monitor> open_monitor(const std::string& pci_address) {
  return open_nvml_monitor(pci_address);
}

#endif

void require_device(int index) {
  int count = 0;
  const Error error = GPU(GetDeviceCount)(&count);
  if (error != GPU(Success))
    throw CannotRun(fmt::format("no {} device: {}", kRuntimeName, why_no_device(error)));
  if (index < 0 || index >= count) {
    throw CannotRun(fmt::format("no {} device {}: there are {}, counted from 0", kRuntimeName, index, count));
  }
}

std::string pci_address_of(int index) {
  std::array<char, 64> address{};
  require(GPU(DeviceGetPCIBusId)(address.data(), address.size() - 1, index), "read the device's address");
  std::ranges::transform(address, address.begin(), [](unsigned char c) { return std::tolower(c); });
  return address.data();
}

}  // namespace

Card select_card(int index) {
#ifdef CONVWATCH_HIP
  require_runtime();
#endif
  require_device(index);
  const std::string pci_address = pci_address_of(index);
  auto monitor = std::async(std::launch::async, [&] { return open_monitor(pci_address); });
  require(GPU(SetDevice)(index), "select the device");
  Properties properties{};
  require(read_properties(&properties, index), "read the device's properties");
  int runtime = 0;
  require(GPU(RuntimeGetVersion)(&runtime), "tell its version");

  Card card{.multiprocessors = properties.multiProcessorCount, .monitor = monitor.get()};
  if (card.monitor) card.environment = card.monitor->environment();
  card.environment.merge(identity(properties, pci_address, card.environment));
  card.environment.insert({{"device_memory_bytes", std::to_string(properties.totalGlobalMem)},
                           {"multiprocessors", std::to_string(properties.multiProcessorCount)},
                           {"runtime", fmt::format("{} {}", kRuntimeName, version_text(runtime))}});
  return card;
}

}  // namespace convwatch::agent::gpu
