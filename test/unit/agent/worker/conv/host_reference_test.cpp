#include "agent/worker/ops/conv/host/host_reference.h"

#include <gtest/gtest.h>

#include <numeric>

#include "agent/fuzz/generator.h"
#include "agent/worker/device/host/host_device.h"
#include "test/doubles/faulty/products.h"

namespace convwatch::agent {
namespace {

// A problem whose output holds the exact answer, worked out product by product. Small integers keep it exact.
class Solved {
 public:
  explicit Solved(const ConvProblem& problem)
      : problem_(problem), x_(problem.x_elements()), w_(problem.w_elements()), y_(problem.y_elements()) {
    std::uint64_t seed = 0;
    for (auto* tensor : {&x_, &w_, &y_}) {
      device_->fill_random(tensor->data(), std::ssize(*tensor), {.seed = mix(++seed), .sparse = true});
    }
    std::ranges::fill(output(), 0);
    depths.resize(output().size());
    test::for_each_product(problem, [&](const test::Product& p) {
      if (p.in_padding_row) return;
      if (problem.direction == Direction::fwd) y_[p.y] += x_[p.x] * w_[p.w], ++depths[p.y];
      if (problem.direction == Direction::dgrad) x_[p.x] += y_[p.y] * w_[p.w], ++depths[p.x];
      if (problem.direction == Direction::wgrad) w_[p.w] += x_[p.x] * y_[p.y], ++depths[p.w];
    });
  }

  std::vector<float>& output() {
    return problem_.direction == Direction::fwd ? y_ : problem_.direction == Direction::dgrad ? x_ : w_;
  }

  // With no tolerance at all.
  Tally check(CheckMethod method, std::vector<std::int64_t> samples = {}) {
    ConvTensors tensors{x_.data(), w_.data(), y_.data()};
    if (problem_.transposed) std::swap(tensors.x, tensors.y);
    return make_host_conv_reference()->check(geometry_of(problem_), tensors,
                                             {method, {}, std::move(samples)});
  }

  std::vector<std::int64_t> depths;

 private:
  ConvProblem problem_;
  std::unique_ptr<Device> device_ = open_host_device({});
  std::vector<float> x_, w_, y_;
};

void expect_reference_is_exact(const ConvProblem& problem) {
  SCOPED_TRACE(to_key(problem));
  Solved solved(problem);
  std::vector<std::int64_t> every(solved.output().size());
  std::iota(every.begin(), every.end(), 0);
  for (const Tally& tally : {solved.check(CheckMethod::full), solved.check(CheckMethod::sampled, every)}) {
    ASSERT_EQ(tally.scanned, std::ssize(every));
    ASSERT_EQ(tally.compared, std::ssize(every));
    ASSERT_EQ(tally.bad, 0);
  }
  const Geometry g = geometry_of(problem);
  for (const std::int64_t i : every) ASSERT_EQ(g.depth(g.output().place(i).at), solved.depths[i]);

  const std::int64_t spoiled = std::ssize(every) * 2 / 3;
  solved.output()[spoiled] += 1;
  const Tally tally = solved.check(CheckMethod::full);
  ASSERT_EQ(tally.bad, 1);
  ASSERT_EQ(tally.first_bad(), spoiled);
}

TEST(HostReference, AgreesWithTheDefinitionOnRandomProblems) {
  const FuzzSpace space{
      7, {Direction::fwd, Direction::dgrad, Direction::wgrad}, {DataType::fp32}, 2e5, 1 << 18};
  for (int number = 1; number <= 300; ++number)
    expect_reference_is_exact(parse_conv_key(draw_case(space, number).problem));
}

TEST(HostReference, AgreesWithTheDefinitionAcrossTiles) {
  for (const std::string direction : {"fwd", "dgrad", "wgrad"}) {
    expect_reference_is_exact(
        parse_conv_key("conv-" + direction + "-fp32-nhwc-n1-c259-i10x13-k261-f1x1-p0x0-s1x1-d1x1-g1"));
  }
}

TEST(HostReference, TheSampledCheckScansTheElementsThatItDoesNotCompare) {
  Solved solved(parse_conv_key("conv-fwd-fp32-nchw-n1-c2-i8x8-k2-f3x3-p1x1-s1x1-d1x1-g1"));
  solved.output()[77] = INFINITY;
  const Tally tally = solved.check(CheckMethod::sampled, {0, 1});
  EXPECT_EQ(tally.compared, 2);
  EXPECT_EQ(tally.non_finite, 1);
  EXPECT_EQ(tally.first_bad(), 77);
}

}  // namespace
}  // namespace convwatch::agent
