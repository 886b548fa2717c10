#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "agent/fuzz/generator.h"
#include "agent/worker/ops/conv/conv_case.h"
#include "agent/worker/ops/conv/sampling.h"
#include "agent/worker/ops/conv/tolerance.h"
#include "agent/worker/verify/diagnosis.h"
#include "protocol/coarse.h"

namespace convwatch::agent {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr std::int64_t k2To31 = std::int64_t{1} << 31;

Geometry geometry(const char* key) {
  return geometry_of(parse_conv_key(key));
}

bool passes(const Geometry& g, double output, double reference, Arithmetic arithmetic = Arithmetic::direct) {
  const Tolerance tolerance = tolerance_for(g, plan_inputs(g, Inputs::uniform, 1), arithmetic);
  Tally tally{};
  tally.compare(0, static_cast<float>(output), reference, tolerance, tolerance.base(g.max_depth));
  return tally.bad == 0;
}

TEST(Tolerance, InputsHaveTheSpreadThatTheToleranceAssumes) {
  const Geometry g = geometry("conv-fwd-bf16-nchw-n1-c512-i8x8-k8-f3x3-p1x1-s1x1-d1x1-g1");
  for (const Inputs inputs : {Inputs::uniform, Inputs::sparse}) {
    const InputPlan plan = plan_inputs(g, inputs, 3);
    constexpr int kTerms = 400'000;
    double sum = 0, squares = 0;
    for (int i = 0; i < kTerms; ++i) {
      const double term = plan.x.value(i) * plan.w.value(i);
      sum += term;
      squares += term * term;
    }
    const double rms = tolerance_for(g, plan, Arithmetic::direct).term_rms;
    EXPECT_NEAR(std::sqrt(squares / kTerms) / rms, 1, 0.02);
    EXPECT_LT(std::abs(sum), 4 * rms * std::sqrt(kTerms));
  }
}

TEST(Tolerance, ADeepBf16SumMayBeOffByARoundingOfItsPartialSums) {
  const Geometry g = geometry("conv-wgrad-bf16-ndhwc-n8-c16-i16x16x16-k1-f1x1x1-p0x0x0-s1x1x1-d1x1x1-g1");
  EXPECT_EQ(g.max_depth, 32768);
  EXPECT_TRUE(passes(g, 1.09, 0.69));
  EXPECT_FALSE(passes(g, 5, 0.69));
  EXPECT_FALSE(passes(g, 135 * 0.93, 135));
}

TEST(Tolerance, SevenPercentOfTheSpreadIsWrongAtAnyDepth) {
  for (const char* key : {"conv-wgrad-fp16-nhwc-n1-c248-i2048x2048-k248-f3x3-p1x1-s1x1-d1x1-g1",
                          "conv-wgrad-bf16-nhwc-n4096-c3-i224x224-k64-f7x7-p3x3-s1x1-d1x1-g1"}) {
    const Geometry g = geometry(key);
    const double spread = std::sqrt(g.max_depth) / 3;
    EXPECT_FALSE(passes(g, 0.071 * spread, 0));
    EXPECT_TRUE(passes(g, 6 * 1.7e-3 * spread, 0));
  }
}

TEST(Tolerance, SerialFp32SumsOfMillionsOfTermsPass) {
  const Geometry g = geometry("conv-wgrad-fp32-nchw-n256-c1-i128x128-k1-f1x1-p0x0-s1x1-d1x1-g1");
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    const InputPlan plan = plan_inputs(g, Inputs::uniform, seed);
    float serial = 0;
    double exact = 0;
    for (std::int64_t i = 0, depth = g.max_depth; i < depth; ++i) {
      const double term = static_cast<double>(plan.x.value(i)) * plan.y.value(i);
      serial += static_cast<float>(term);
      exact += term;
    }
    EXPECT_GT(std::abs(serial - exact), 1e-4);
    EXPECT_TRUE(passes(g, serial, exact));
  }
}

TEST(Tolerance, TransformsGetMoreRoom) {
  const Geometry g = geometry("conv-fwd-fp32-nchw-n1-c64-i8x8-k8-f3x3-p1x1-s1x1-d1x1-g1");
  EXPECT_FALSE(passes(g, 1e-3, 0));
  EXPECT_TRUE(passes(g, 1e-3, 0, Arithmetic::transformed));
  EXPECT_FALSE(passes(g, 0.1, 0, Arithmetic::transformed));
  const Geometry large_tiles = geometry("conv-fwd-fp32-nchw-n1-c23-i8x8-k8-f5x5-p2x2-s1x1-d1x1-g1");
  EXPECT_FALSE(passes(g, 0.03, 0, Arithmetic::transformed));
  EXPECT_TRUE(passes(large_tiles, 0.03, 0, Arithmetic::transformed));
  EXPECT_FALSE(passes(large_tiles, 0.1, 0, Arithmetic::transformed));
}

TEST(Tolerance, InputsTurnSparseWhereUniformOnesWouldOverflow) {
  const auto sparse = [](const char* key) { return plan_inputs(geometry(key), Inputs::uniform, 1).x.sparse; };
  EXPECT_TRUE(sparse("conv-wgrad-fp16-nchw-n1024-c1-i1024x1024-k1-f1x1-p0x0-s1x1-d1x1-g1"));
  EXPECT_FALSE(sparse("conv-wgrad-bf16-nchw-n1024-c1-i1024x1024-k1-f1x1-p0x0-s1x1-d1x1-g1"));
  EXPECT_TRUE(sparse("conv-fwd-int8-nchw-n1-c8-i8x8-k8-f1x1-p0x0-s1x1-d1x1-g1"));
}

TEST(Sampling, SamplesAreDistinctElementsAndNoneIsDeeperThanTheBound) {
  const FuzzSpace space{
      1, {Direction::fwd, Direction::dgrad, Direction::wgrad}, {DataType::fp16}, 1e15, 1LL << 36};
  for (int number = 1; number <= 300; ++number) {
    const Geometry g = geometry_of(parse_conv_key(draw_case(space, number).problem));
    const std::vector<std::int64_t> samples = choose_samples(g, 40, 1);
    ASSERT_EQ(samples.front(), 0);
    ASSERT_EQ(samples.back(), g.output().elements() - 1);
    ASSERT_EQ(std::ranges::adjacent_find(samples, std::greater_equal{}), samples.end());
    for (const std::int64_t index : samples) ASSERT_LE(g.depth(g.output().place(index).at), g.max_depth);
  }
}

TEST(Sampling, CoversBothSidesOfEachLimitInTheOutput) {
  const auto samples =
      choose_samples(geometry("conv-fwd-fp16-nhwc-n282-c8-i162x92-k1024-f1x1-p0x0-s1x1-d1x1-g1"), 0, 1);
  for (const std::int64_t limit : {k2To31 / 2, k2To31, 2 * k2To31}) {
    EXPECT_THAT(samples, Contains(limit - 1));
    EXPECT_THAT(samples, Contains(limit));
  }
}

TEST(Sampling, CoversTheOutputsThatReadAcrossALimitInAnInput) {
  // y has one element for each 1024 of x.
  const auto samples =
      choose_samples(geometry("conv-fwd-fp16-nhwc-n141-c1024-i162x92-k1-f1x1-p0x0-s1x1-d1x1-g1"), 0, 1);
  EXPECT_THAT(samples, Contains(k2To31 / 1024 - 1));
  EXPECT_THAT(samples, Contains(k2To31 / 1024));
}

// Finds one wrong element, in tensors too large to hold.
class WrongAt : public ConvReference {
 public:
  explicit WrongAt(std::int64_t index) : index_(index) {}

  double full_check_seconds(const Geometry&) override { return 0; }

  Tally check(const Geometry& g, const ConvTensors&, const CheckRequest&) override {
    Tally tally{};
    tally.compare(index_, 2, 1, {}, 0);
    tally.scanned = tally.compared = g.output().elements();
    return tally;
  }

 private:
  std::int64_t index_;
};

Result judged_wrong_from(const char* key, std::int64_t first_bad) {
  const auto conv = make_conv_case(key, std::make_shared<WrongAt>(first_bad));
  Result result;
  judge(conv->operands(), {conv->check(conv->operands(), {})}, result);
  return result;
}

constexpr const char* kAlexNetWgrad = "conv-wgrad-fp32-nchw-n512-c64-i27x27-k192-f5x5-p2x2-s1x1-d1x1-g1";

// The expected values are PyTorch's, with cuDNN's engine 17 against float64, on an H200.
TEST(Tolerance, PredictsTheErrorOfWinogradsLargeTiles) {
  const std::map<std::string, double> measured{
      {"n32", 0.0018}, {"n128", 0.0036}, {"n512", 0.0072}, {"n2048", 0.014}};
  for (const auto& [batch, error] : measured) {
    std::string key = kAlexNetWgrad;
    const Geometry g = geometry(key.replace(key.find("n512"), 4, batch).c_str());
    EXPECT_NEAR(tile_rounding(g, {}).relative_l2 / 2 / error, 1, 0.06) << batch;
  }
}

// An output with engine 17's rounding errors, and then `fault`. All values are in spreads.
class RoundsInLargeTiles : public ConvReference {
 public:
  using Fault = std::function<double(std::int64_t index, double value, double noise)>;

  explicit RoundsInLargeTiles(Fault fault) : fault_(std::move(fault)) {}

  double full_check_seconds(const Geometry&) override { return 0; }

  Tally check(const Geometry& g, const ConvTensors&, const CheckRequest& request) override {
    constexpr std::array kDiagonal{0.0071, 0.0012, 0.0014, 0.0045, 0.0206};
    const double spread = std::sqrt(static_cast<double>(g.max_depth)) / 3;
    std::mt19937 random(1);
    std::normal_distribution normal;
    Tally tally{};
    for (std::int64_t i = 0; i < g.output().elements(); ++i) {
      const double reference = normal(random);
      const double rounding =
          i == 24 ? 0.15 : std::sqrt(kDiagonal[i % 5] * kDiagonal[i / 5 % 5]) * normal(random);
      const auto output = static_cast<float>(spread * fault_(i, reference + rounding, normal(random)));
      tally.scan(i, output);
      tally.compare(i, output, spread * reference, request.tolerance, request.tolerance.base(g.max_depth));
    }
    return tally;
  }

 private:
  Fault fault_;
};

TEST(Tolerance, LargeTilesExcuseTheirRoundingAndNoFault) {
  const auto judged = [](const RoundsInLargeTiles::Fault& fault,
                         Arithmetic arithmetic = Arithmetic::winograd_13x13) {
    const auto conv = make_conv_case(kAlexNetWgrad, std::make_shared<RoundsInLargeTiles>(fault));
    Result result;
    judge(conv->operands(), {conv->check(conv->operands(), {.arithmetic = arithmetic})}, result);
    return result;
  };
  const auto healthy = [](auto, double value, auto) { return value; };
  EXPECT_TRUE(is_coarse(judged(healthy)));
  EXPECT_EQ(judged(healthy, Arithmetic::transformed).status, Status::wrong);
  EXPECT_EQ(judged([](auto, double value, auto) { return 0.7 * value; }).status, Status::wrong);
  EXPECT_EQ(judged([](auto, double value, auto) { return 1.02 * value; }).status, Status::wrong);
  EXPECT_EQ(judged([](auto, double value, double noise) { return value + 0.02 * noise; }).status,
            Status::wrong);
  EXPECT_EQ(judged([](auto i, double value, auto) { return value + (i == 1234 ? 0.5 : 0); }).status,
            Status::wrong);
  EXPECT_EQ(judged([](auto i, double value, auto) { return i / 64 == 3 ? 0 : value; }).status, Status::wrong);
}

TEST(Diagnosis, NamesTheLimitAtWhichErrorsBegin) {
  const char* wide_output = "conv-fwd-fp16-nhwc-n141-c8-i162x92-k1024-f1x1-p0x0-s1x1-d1x1-g1";
  EXPECT_EQ(judged_wrong_from(wide_output, k2To31).diagnosis->boundary, "2^31 elements");
  EXPECT_EQ(judged_wrong_from(wide_output, k2To31 / 2).diagnosis->boundary, "2^31 bytes");
  const Result elsewhere = judged_wrong_from(wide_output, 12345);
  EXPECT_EQ(elsewhere.diagnosis->boundary, "");
  EXPECT_THAT(elsewhere.detail, HasSubstr("a tensor is above 2^31 elements"));

  const char* wide_input = "conv-fwd-fp16-nhwc-n141-c1024-i162x92-k1-f1x1-p0x0-s1x1-d1x1-g1";
  EXPECT_EQ(judged_wrong_from(wide_input, k2To31 / 1024).diagnosis->boundary, "2^31 elements");
  EXPECT_THAT(judged_wrong_from("conv-fwd-fp16-nhwc-n1-c8-i8x8-k8-f1x1-p0x0-s1x1-d1x1-g1", 5).detail,
              Not(HasSubstr("2^")));
}

}  // namespace
}  // namespace convwatch::agent
