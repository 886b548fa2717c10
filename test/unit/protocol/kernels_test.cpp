#include "protocol/fields/kernels.h"

#include <gtest/gtest.h>

#include "protocol/run_json.h"

namespace convwatch {
namespace {

Kernel kernel(std::string name) {
  return {std::move(name), 1, Kernel::Shape{132, 1, 1}, Kernel::Shape{384, 1, 1}, 128, 4096, 0};
}

Result result_with(const std::string& fields) {
  return parse_result(R"({"problem":"bench:a","status":"ok","time_ms":[1],)" + fields + "}");
}

TEST(Kernels, TravelInAResult) {
  Kernel bare;
  bare.name = "a \"quoted\" name";
  bare.launches = 1000;
  const Kernels kernels{kernel("ns::gemm<float, 3>"), bare};
  Result result;
  add_kernels(result, kernels);
  add_workspace(result, std::int64_t{1} << 33);
  ASSERT_EQ(result.unknown.size(), 2U);
  const Result read = result_with("\"kernels\":" + result.unknown[0].second +
                                  ",\"workspace_bytes\":" + result.unknown[1].second);
  EXPECT_EQ(kernels_of(read), kernels);
  EXPECT_EQ(workspace_of(read), std::int64_t{1} << 33);
  EXPECT_EQ(launch_count(kernels), 1001);
}

TEST(Kernels, MalformedFieldsCountAsAbsent) {
  for (const std::string list : {"3", "\"gemm\"", "[3]", "[{}]", R"([{"name":""}])", R"([{"name":"a"},null])",
                                 R"([{"name":"a","launches":-1}])"})
    EXPECT_TRUE(kernels_of(result_with("\"kernels\":" + list)).empty()) << list;
  for (const std::string bytes : {"-1", "1.5", "\"8\"", "null", "18446744073709551615"})
    EXPECT_FALSE(workspace_of(result_with("\"workspace_bytes\":" + bytes))) << bytes;
  EXPECT_EQ(kernels_json(parse_kernels(R"([{"grid":[1,2],"registers":"many","name":"a","new":1}])")),
            R"([{"name":"a"}])");
  EXPECT_TRUE(parse_kernels(kernels_json(Kernels(kMaxKernels + 1, kernel("a")))).empty());
}

TEST(KernelChange, IsEmptyWhereNothingChangedOrNothingIsKnown) {
  Kernel wide = kernel("a");
  wide.grid = Kernel::Shape{264, 1, 1};
  Kernel bare;
  bare.name = "a";
  EXPECT_EQ(kernel_change({kernel("a"), wide, kernel("b")}, {kernel("b"), wide, kernel("a")}), "");
  EXPECT_EQ(kernel_change({}, {kernel("a")}), "");
  EXPECT_EQ(kernel_change({kernel("a")}, {}), "");
  EXPECT_EQ(kernel_change({bare}, {kernel("a")}), "");
}

TEST(KernelChange, NamesOtherKernelsAndLaunches) {
  const Kernel gemm = kernel("ns::gemm<128>");
  Kernel transpose = kernel("cudnn::nchwToNhwc<half>");
  transpose.launches = 2;
  Kernel twice = gemm;
  twice.launches = 2;
  EXPECT_EQ(kernel_change({gemm}, {kernel("naive")}), "another kernel, naive instead of gemm");
  EXPECT_EQ(kernel_change({gemm}, {kernel("ns::gemm<64>")}), "another variant of gemm");
  EXPECT_EQ(kernel_change({gemm}, {transpose, gemm}), "3 launches instead of 1, adding nchwToNhwc");
  EXPECT_EQ(kernel_change({transpose, gemm}, {gemm}), "1 launch instead of 3, without nchwToNhwc");
  EXPECT_EQ(kernel_change({gemm}, {twice}), "2 launches instead of 1");
  EXPECT_EQ(kernel_change({gemm}, {gemm, kernel("a\nb"), kernel("c"), kernel("d")}),
            "4 launches instead of 1, adding a b and 2 more");
}

TEST(KernelChange, NamesTheWeightiestResource) {
  const Kernels before{kernel("fill"), kernel("gemm")};
  Kernels after = before;
  after[1].grid = Kernel::Shape{1, 2, 3};
  EXPECT_EQ(kernel_change(before, after), "gemm has a grid of 1x2x3 instead of 132x1x1");
  after[1].shared_bytes = 8192;
  EXPECT_EQ(kernel_change(before, after), "gemm uses 8192 bytes of shared memory instead of 4096");
  after[1].registers = 168;
  after[0].block = Kernel::Shape{64, 1, 1};
  EXPECT_EQ(kernel_change(before, after), "gemm uses 168 registers instead of 128");
  after[1].scratch_bytes = 96;
  EXPECT_EQ(kernel_change(before, after), "gemm now spills 96 bytes a thread");
  EXPECT_EQ(kernel_change(after, before), "gemm no longer spills");
}

}  // namespace
}  // namespace convwatch
