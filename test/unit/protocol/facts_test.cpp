#include "protocol/ops/facts.h"

#include <gmock/gmock.h>

#include "protocol/ops/driver_command.h"

namespace convwatch {
namespace {

using testing::Contains;
using testing::ElementsAre;

constexpr const char* kConv1 = "conv-wgrad-fp32-nchw-n1024-c3-i224x224-k64-f7x7-p3x3-s2x2-d1x1-g1";

TEST(Facts, OfAConvolution) {
  const ProblemFacts facts = facts_of(kConv1);
  EXPECT_TRUE(facts.known);
  EXPECT_EQ(facts.operation, "conv");
  EXPECT_EQ(facts.label, "7×7 s2 · 3→64 · 224×224");
  EXPECT_EQ(facts.direction, Direction::wgrad);
  EXPECT_EQ(facts.dtype, DataType::fp32);
  EXPECT_EQ(facts.layout, Layout::nchw);
  EXPECT_EQ(facts.batch, 1024);
  EXPECT_EQ(facts.flops, 2.0 * 1024 * 64 * 112 * 112 * 3 * 49);
  EXPECT_EQ(facts.largest_tensor_bytes, std::int64_t{4} * 1024 * 64 * 112 * 112);
  EXPECT_THAT(facts.values, Contains(NamedValue{"output", "112x112"}));
  EXPECT_EQ(facts_of("conv-fwd-fp16-ndhwc-n1-c8-i5x5x5-k4-f1x3x3-p0x1x1-s1x2x2-d2x2x2-g2-t0x1x0").label,
            "1×3×3 s1×2×2 d2 g2 transposed · 8→4 · 5×5×5");
}

TEST(Facts, TraitsAreThoseThatHoldWithTheMostTellingFirst) {
  std::vector<std::string> phrases;
  for (const Trait& trait : traits_of(kConv1)) phrases.push_back(trait.phrase);
  EXPECT_THAT(phrases, ElementsAre("a tensor above 2^31 bytes", "direction wgrad", "type fp32", "layout nchw",
                                   "a 7x7 filter", "stride 2x2", "a filter larger than 1x1",
                                   "a stride above 1", "batch 1024", "a 224x224 input"));
}

TEST(Facts, AreFewForBenchmarksAndUnknownOperations) {
  const ProblemFacts bench = facts_of("bench:BM Sort-fwd/8");
  EXPECT_EQ(bench.operation, "bench");
  EXPECT_EQ(bench.label, "BM Sort-fwd/8");
  EXPECT_FALSE(bench.known || bench.direction || bench.flops);

  const std::string key = "attention-dgrad-fp16-h8-l3,5";
  const ProblemFacts newer = facts_of(key);
  EXPECT_EQ(newer.operation, "attention");
  EXPECT_EQ(newer.label, key);
  EXPECT_EQ(newer.direction, Direction::dgrad);
  EXPECT_FALSE(newer.known || newer.dtype || newer.flops);
  EXPECT_TRUE(traits_of(key).empty());
  EXPECT_EQ(driver_command_of(key), "");
  EXPECT_THROW(vary(key, {}), InputError);
}

TEST(Facts, AMalformedKeyIsRefusedWhateverItsOperation) {
  for (const char* key : {"", "bench:", "bench-x", "conv", "conv-", "conv-up", "conv:x", "gemm", "gemm-",
                          "-fwd", "2d-fwd", "gemm-a b", "gemm-é", "gemm-a\n", "my layer-1"}) {
    EXPECT_THROW(check_problem_key(key), InputError) << key;
    EXPECT_THROW(facts_of(key), InputError) << key;
  }
}

TEST(Facts, AVariationKeepsTheRankAndStaysValid) {
  EXPECT_EQ(vary(kConv1, {Direction::fwd, 8, DataType::bf16, Layout::ndhwc}),
            "conv-fwd-bf16-nhwc-n8-c3-i224x224-k64-f7x7-p3x3-s2x2-d1x1-g1");
  EXPECT_THROW(vary(kConv1, {.batch = 0}), InputError);
}

}  // namespace
}  // namespace convwatch
