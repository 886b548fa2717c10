#include <gtest/gtest.h>

#include <map>

#include "agent/fuzz/generator.h"
#include "agent/fuzz/shrink.h"
#include "protocol/ops/conv/depth.h"

namespace convwatch::agent {
namespace {

FuzzSpace space(double max_flops, std::int64_t max_bytes) {
  return {1,
          {Direction::fwd, Direction::dgrad, Direction::wgrad},
          {DataType::fp16, DataType::fp32},
          max_flops,
          max_bytes};
}

TEST(Generator, LimitsAreKeptAndDoNotSkewTheDirection) {
  const FuzzSpace tight = space(1e4, 1 << 14);
  const FuzzSpace roomy = space(5e11, 16LL << 30);
  std::map<Direction, int> directions;
  for (int number = 1; number <= 600; ++number) {
    const ConvProblem p = parse_conv_key(draw_case(tight, number).problem);
    ASSERT_LE(p.flops(), tight.max_flops);
    ASSERT_LE(p.largest_tensor_bytes(), tight.max_bytes);
    ASSERT_EQ(p.direction, parse_conv_key(draw_case(roomy, number, 3).problem).direction);
    ++directions[p.direction];
  }
  for (const Direction direction : tight.directions) EXPECT_NEAR(directions[direction], 200, 40);
}

TEST(Generator, ADefaultRunOnAGpuReachesEveryExtreme) {
  std::map<std::string, int> seen;
  for (int number = 1; number <= 512; ++number) {
    const FuzzCase drawn = draw_case(space(5e11, 16LL << 30), number);
    const ConvProblem p = parse_conv_key(drawn.problem);
    const bool deepest = max_depth(p) > 1 << 27;
    ASSERT_TRUE(!deepest || drawn.inputs == Inputs::sparse);
    seen["2^27 terms in " + std::string(name_of(p.direction))] += deepest;
    seen["2^31 bytes"] += p.largest_tensor_bytes() > 1LL << 31;
    seen["3D"] += p.spatial_rank() == 3;
    seen["transposed"] += p.transposed;
    seen["grouped"] += p.groups > 1;
    seen["dilated"] += p.dilation[2] > 1;
    seen["uniform"] += drawn.inputs == Inputs::uniform;
  }
  for (const auto& [what, count] : seen) EXPECT_GE(count, 5) << what;
}

TEST(Generator, ImpossibleLimitsAreAnError) {
  EXPECT_THROW(draw_case(space(1, 1), 1), InputError);
}

const std::string kLarge = "conv-fwd-fp16-ndhwc-n200-c96-i9x33x47-k64-f3x3x3-p1x1x1-s2x2x2-d1x1x1-g2";

TEST(Shrink, FindsTheThresholdsOfAFailure) {
  int trials = 0;
  const std::string smallest = shrink_conv(kLarge, [&](const std::string& key) {
    const ConvProblem p = parse_conv_key(key);
    ++trials;
    return p.n > 70 && p.filter[2] > 1 && p.c % 8 == 0 ? Trial::fails : Trial::does_not_fail;
  });
  EXPECT_EQ(smallest, "conv-fwd-fp16-nhwc-n71-c8-i1x2-k1-f1x2-p0x0-s1x1-d1x1-g1");
  EXPECT_LT(trials, 150);
}

TEST(Shrink, KeepsTheBestSoFarWhenItGivesUp) {
  int trials = 0;
  ConvProblem expected = parse_conv_key(kLarge);
  expected.n = 1;
  EXPECT_EQ(
      shrink_conv(kLarge, [&](const std::string&) { return ++trials == 1 ? Trial::fails : Trial::give_up; }),
      to_key(expected));
}

TEST(Reproducer, ReadsBackExactly) {
  const FuzzCase smallest{kLarge, ~std::uint64_t{0}, Inputs::sparse, "a \"b\"\n"};
  const Reproducer read = parse_reproducer(reproducer_json({.smallest = smallest}, Backend::cudnn));
  EXPECT_EQ(read.fuzz_case, smallest);
  EXPECT_EQ(read.backend, Backend::cudnn);
  for (const char* bad : {"", "[]", "{}", R"({"format":2})", R"({"format":1,"problem":7})"}) {
    EXPECT_THROW(parse_reproducer(bad), InputError) << bad;
  }
}

}  // namespace
}  // namespace convwatch::agent
