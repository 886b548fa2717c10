#include "protocol/ops/conv/problem.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "protocol/ops/facts.h"

namespace convwatch {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kConv1 = "conv-wgrad-fp32-nchw-n1024-c3-i224x224-k64-f7x7-p3x3-s2x2-d1x1-g1";

ConvProblem any_problem() {
  const auto between = [](std::int64_t low, std::int64_t high) {
    return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
  };
  ConvProblem p;
  p.direction = static_cast<Direction>(between(0, 2));
  p.dtype = static_cast<DataType>(between(0, 4));
  p.layout = static_cast<Layout>(between(0, 3));
  p.transposed = between(0, 1) == 1;
  p.n = between(1, 5000);
  p.groups = between(1, 4);
  p.c = p.groups * between(1, 500);
  p.k = p.groups * between(1, 500);
  for (int i = 3 - p.spatial_rank(); i < 3; ++i) {
    p.input[i] = between(20, 300);
    p.filter[i] = between(1, 7);
    p.padding[i] = between(0, 3);
    p.stride[i] = between(1, 3);
    p.dilation[i] = between(1, 3);
    p.output_padding[i] = p.transposed ? between(0, p.stride[i] - 1) : 0;
  }
  return p;
}

TEST(Problem, KnowsItsSizes) {
  const ConvProblem p = parse_conv_key(kConv1);
  EXPECT_EQ(p.output(), (Extent{1, 112, 112}));
  EXPECT_EQ(p.x_elements(), 154'140'672);
  EXPECT_EQ(p.w_elements(), 9408);
  EXPECT_EQ(p.largest_tensor_bytes(), 3'288'334'336);
  EXPECT_DOUBLE_EQ(p.flops(), 241'692'573'696.0);
}

TEST(Problem, TransposedGrowsItsInput) {
  const ConvProblem p = parse_conv_key("conv-fwd-fp16-nhwc-n1-c8-i5x5-k4-f3x3-p1x1-s2x2-d1x1-g2-t1x0");
  EXPECT_EQ(p.output(), (Extent{1, 10, 9}));
  EXPECT_EQ(to_key(untransposed(p)), "conv-dgrad-fp16-nhwc-n1-c4-i10x9-k8-f3x3-p1x1-s2x2-d1x1-g2");
}

TEST(Problem, BadKeysNameTheirCause) {
  const std::vector<std::array<std::string, 3>> edits = {
      {"wgrad", "wrw", "direction: 'wrw' is not one of fwd, dgrad, wgrad"},
      {"n1024", "n0", "batch is 0, but must be at least 1"},
      {"n1024", "n01024", "must be written conv-wgrad-fp32-nchw-n1024-"},
      {"n1024", "n99999999999999999999", "expected the batch as nN"},
      {"n1024", "n1099511627776", "over 2^56 elements"},
      {"i224x224", "i224", "expected the input size as iHxW, found 'i224'"},
      {"nchw", "ncdhw", "expected the input size as iDxHxW"},
      {"f7x7", "f7x231", "the output is empty: in width"},
      {"-g1", "-g2", "2 groups do not divide 3 input"},
      {"-g1", "", "expected the groups as gN, found nothing"},
      {"-g1", "-g1-t2x0", "output padding height is 2, but must be at most 1"},
      {"-g1", "-g1-", "must be written"},
      {"conv-", "Conv-", "must be conv-..., OPERATION-... or bench:NAME"},
  };
  for (const auto& [from, to, cause] : edits) {
    std::string key = kConv1;
    key.replace(key.find(from), from.size(), to);
    EXPECT_THAT([&] { check_problem_key(key); }, ThrowsMessage<InputError>(HasSubstr(cause))) << key;
  }
}

RC_GTEST_PROP(Problem, KeyReadsBack, ()) {
  const ConvProblem p = any_problem();
  RC_ASSERT(parse_conv_key(to_key(p)) == p);
}

RC_GTEST_PROP(Problem, TwinHasTheSameTensorsAndWork, ()) {
  const ConvProblem p = any_problem();
  const ConvProblem twin = untransposed(p);
  RC_ASSERT(twin.y_elements() == (p.transposed ? p.x_elements() : p.y_elements()));
  RC_ASSERT(twin.w_elements() == p.w_elements());
  RC_ASSERT(twin.flops() == p.flops());
}

}  // namespace
}  // namespace convwatch
