#include "agent/worker/device/gpu/monitor/monitor.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "agent/worker/device/gpu/monitor/amd_card_name.h"

namespace convwatch::agent::gpu {
namespace {

// The made-up cards are those of test/doubles/nvml.
TEST(NvmlMonitor, ReportsSettingsAndLeavesOutWhatTheDriverLacks) {
  EXPECT_EQ(open_nvml_monitor("0000:01:00.0", NVML_DOUBLE)->environment(),
            (StringMap{{"driver", "580.1"},
                       {"max_clock_mhz", "1980"},
                       {"max_memory_clock_mhz", "2619"},
                       {"power_limit_w", "700"}}));
}

TEST(NvmlMonitor, AnIdleCardThatIsOursHasNoConditions) {
  EXPECT_EQ(open_nvml_monitor("0000:01:00.0", NVML_DOUBLE)->conditions(), StringMap{});
}

TEST(NvmlMonitor, ReportsThrottlingAndOtherUsers) {
  EXPECT_EQ(
      open_nvml_monitor("0000:02:00.0", NVML_DOUBLE)->conditions(),
      (StringMap{{"throttling", "power cap, temperature"}, {"clock_mhz", "1200"}, {"other_processes", "2"}}));
}

TEST(NvmlMonitor, IsAbsentWithoutTheLibraryOrTheCard) {
  EXPECT_EQ(open_nvml_monitor("0000:01:00.0", "/no/such/library.so"), nullptr);
  EXPECT_EQ(open_nvml_monitor("0000:03:00.0", NVML_DOUBLE), nullptr);
}

class AmdgpuMonitor : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = std::filesystem::temp_directory_path() / "sysfs-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    sysfs_ = name;
  }
  void TearDown() override { std::filesystem::remove_all(sysfs_); }

  void write(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories((sysfs_ / file).parent_path());
    std::ofstream(sysfs_ / file) << text;
  }
  std::unique_ptr<Monitor> open() const { return open_amdgpu_monitor("0000:c1:00.0", sysfs_); }

  std::filesystem::path sysfs_;
};

TEST_F(AmdgpuMonitor, KnowsNothingWithoutFiles) {
  EXPECT_EQ(open()->environment(), StringMap{});
  EXPECT_EQ(open()->conditions(), StringMap{});
}

TEST_F(AmdgpuMonitor, ReportsSettings) {
  const std::string card = "bus/pci/devices/0000:c1:00.0/";
  write(card + "unique_id", "5a1b\n");
  write(card + "pp_dpm_sclk", "S: 95Mhz *\n0: 500Mhz\n1: 1700Mhz\n");
  write(card + "hwmon/hwmon3/power1_cap", "560000000\n");
  write("module/amdgpu/version", "6.8.5\n");
  EXPECT_EQ(open()->environment(), (StringMap{{"device_id", "GPU-5a1b"},
                                              {"driver", "6.8.5"},
                                              {"max_clock_mhz", "1700"},
                                              {"power_limit_w", "560"}}));
}

TEST_F(AmdgpuMonitor, APartitionHasItsCardsFactsAndAnIdOfItsOwn) {
  const std::string card = "bus/pci/devices/0000:c1:00.0/";
  write(card + "unique_id", "5a1b\n");
  write(card + "current_compute_partition", "CPX\n");
  write(card + "current_memory_partition", "NPS4\n");
  EXPECT_EQ(
      open_amdgpu_monitor("0000:c1:00.3", sysfs_)->environment(),
      (StringMap{{"device_id", "GPU-5a1b/3"}, {"compute_partition", "CPX"}, {"memory_partition", "NPS4"}}));
  EXPECT_EQ(open()->environment().at("device_id"), "GPU-5a1b/0");
  write(card + "current_compute_partition", "SPX\n");
  EXPECT_EQ(open()->environment().at("device_id"), "GPU-5a1b");
}

TEST(AmdCardName, AProperNameStays) {
  const StringMap whole{{"compute_partition", "SPX"}, {"memory_partition", "NPS1"}};
  EXPECT_EQ(amd_card_name("AMD Instinct MI300X", "gfx942:sramecc+:xnack-", 304, whole),
            "AMD Instinct MI300X");
  EXPECT_EQ(amd_card_name("AMD Radeon RX 7900 XTX", "gfx1100", 48, {}), "AMD Radeon RX 7900 XTX");
}

TEST(AmdCardName, NamelessCardsDifferByArchitectureAndSize) {
  EXPECT_EQ(amd_card_name("AMD Radeon Graphics", "gfx942:sramecc+:xnack-", 304, {}), "gfx942 304CU");
  EXPECT_EQ(amd_card_name("AMD Radeon Graphics", "gfx942:sramecc+:xnack+", 80, {}), "gfx942 80CU");
  EXPECT_EQ(amd_card_name("", "gfx950", 256, {}), "gfx950 256CU");
}

TEST(AmdCardName, PartitionModesStayApart) {
  const StringMap split{{"compute_partition", "CPX"}, {"memory_partition", "NPS4"}};
  EXPECT_EQ(amd_card_name("AMD Instinct MI300X", "gfx942", 38, split), "AMD Instinct MI300X CPX NPS4");
  EXPECT_EQ(amd_card_name("", "gfx942", 38, {{"compute_partition", "CPX"}}), "gfx942 38CU CPX");
}

TEST_F(AmdgpuMonitor, CountsOtherProcessesWithMemoryOnThisCard) {
  const std::string kfd = "class/kfd/kfd/";
  write(kfd + "topology/nodes/1/properties", "location_id 768\ndomain 0\n");
  write(kfd + "topology/nodes/1/gpu_id", "11\n");
  write(kfd + "topology/nodes/2/properties", "location_id 49408\ndomain 0\n");
  write(kfd + "topology/nodes/2/gpu_id", "22\n");
  write(kfd + "proc/100/vram_22", "4096\n");
  write(kfd + "proc/101/vram_22", "0\n");
  write(kfd + "proc/101/vram_11", "4096\n");
  EXPECT_EQ(open()->conditions(), StringMap{});
  write(kfd + "proc/102/vram_22", "4096\n");
  EXPECT_EQ(open()->conditions(), (StringMap{{"other_processes", "1"}}));
}

}  // namespace
}  // namespace convwatch::agent::gpu
