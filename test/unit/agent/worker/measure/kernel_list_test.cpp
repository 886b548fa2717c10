#include "agent/worker/measure/kernel_list.h"

#include <gmock/gmock.h>

namespace convwatch::agent {
namespace {

TEST(KernelList, NamesReadAsTheirAuthorWroteThem) {
  EXPECT_EQ(readable_name("_ZN2ns4gemmIfLi3EEEvPT_PFviE"), "ns::gemm<float, 3>");
  EXPECT_EQ(readable_name("_ZN12_GLOBAL__N_14fillEi"), "(anonymous namespace)::fill");
  EXPECT_EQ(readable_name("f"), "f");
  EXPECT_EQ(readable_name("_Z99broken\xff"), "_Z99broken?");
}

// As CUTLASS's and Composable Kernel's are, of which the C++ runtime refuses the longest.
TEST(KernelList, HugeNamesFitAndStayApart) {
  for (const int arguments : {150, 600}) {
    std::string symbol = "_ZN2ck4gemmI";
    for (int i = 0; i < arguments; ++i) symbol += "Li64E";
    const std::string one = readable_name(symbol + "Li1EEEvv");
    EXPECT_LE(one.size(), run_limits::kNameBytes);
    EXPECT_THAT(one, testing::StartsWith("ck::gemm<"));
    EXPECT_NE(one, readable_name(symbol + "Li2EEEvv"));
  }
}

TEST(KernelList, EqualLaunchesShareAnEntryAndTooManyAreLeftOut) {
  Kernels launches;
  for (int step = 0; step < 1000; ++step) {
    launches.push_back({.name = "_Z4gemmv", .grid = Kernel::Shape{1 + step % 2, 1, 1}});
    launches.push_back({.name = "memset"});
  }
  EXPECT_EQ(kernels_json(kernel_list(launches)),
            R"([{"name":"gemm","launches":500,"grid":[1,1,1]},{"name":"memset","launches":1000},)"
            R"({"name":"gemm","launches":500,"grid":[2,1,1]}])");
  for (std::size_t i = 0; i < kMaxKernels; ++i) launches.push_back({.name = std::to_string(i)});
  EXPECT_TRUE(kernel_list(launches).empty());
}

}  // namespace
}  // namespace convwatch::agent
