// The GPU reference's index arithmetic, on the host: it needs no GPU.
#include "agent/worker/ops/conv/gpu/lowering/lowering.h"

#include <gtest/gtest.h>

#include <vector>

#include "agent/worker/ops/conv/gpu/lowering/tiling.h"
#include "agent/worker/ops/conv/reference.h"
#include "test/gpu/random_problem.h"

namespace convwatch::agent::gpu {
namespace {

constexpr int kMultiprocessors = 132;

// Small integers, so that sums in any order are equal.
std::vector<float> integers(std::int64_t count, std::uint64_t seed) {
  std::vector<float> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = static_cast<float>(random_word(seed, i) % 19) - 9;
  return values;
}

double sum_element(const Product& p, const Stop& row, std::int64_t column, std::int64_t group,
                   const std::vector<float>& gathered, const std::vector<float>& dense) {
  double sum = 0;
  for (std::int64_t d = 0; d < p.depth.count(); ++d) {
    const Stop depth = p.depth.at(d);
    const std::uint64_t position = row.gather.position + depth.gather.position;
    if (p.bounds.contain(position + p.bounds.outside)) ADD_FAILURE() << "a depth past the end is in bounds";
    // The kernel reads `dense` even in the padding.
    const float weight = dense.at(depth.other + column * p.columns.dense + group * p.groups.dense);
    if (!p.bounds.contain(position)) continue;
    sum += weight * gathered.at(row.gather.offset + depth.gather.offset + group * p.groups.gathered);
  }
  return sum;
}

void expect_same_as_definition(const ConvProblem& problem) {
  SCOPED_TRACE(to_key(problem));
  Geometry g = geometry_of(problem);
  g.format = Format::fp32;
  const auto x = integers(g.x.elements(), 1), w = integers(g.w.elements(), 2),
             y = integers(g.y.elements(), 3);
  std::vector<int> visits(g.output().elements());
  for (std::int64_t i = 0; i < product_count(g); ++i) {
    const Product p = lower(g, i).value();
    for (std::int64_t r = 0; r < p.rows.count(); ++r) {
      const Stop row = p.rows.at(r);
      for (std::int64_t line = 0; line < p.groups.count * p.columns.count; ++line) {
        const std::int64_t group = line / p.columns.count, column = line % p.columns.count;
        const std::int64_t index = row.other + column * p.columns.output + group * p.groups.output;
        ++visits.at(index);
        ASSERT_EQ(
            sum_element(p, row, column, group, g.pass == Pass::dgrad ? y : x, g.pass == Pass::wgrad ? y : w),
            reference_element(g, x.data(), w.data(), y.data(), index));
      }
    }
  }
  EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
}

Product only_product(const char* key) {
  return lower(geometry_of(parse_conv_key(key)), 0).value();
}

TEST(Lowering, ProductsGiveEveryOutputElementOnceAndAsDefined) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 400 && !HasFailure(); ++i) expect_same_as_definition(random_problem(random, 2e4, 4));
}

TEST(Lowering, OffsetsPassTwoToThe32) {
  const char* key = "conv-fwd-fp16-nhwc-n600-c1024-i162x92-k1024-f3x3-p1x1-s1x1-d1x1-g1";
  const Product p = only_product(key);
  const Stop row = p.rows.at(p.rows.count() - 1);
  const Stop centre = p.depth.at(5 * 1024 - 1);
  const std::int64_t elements = parse_conv_key(key).x_elements();
  ASSERT_GT(elements, std::int64_t{1} << 33);
  EXPECT_EQ(row.gather.offset + centre.gather.offset, elements - 1);
  EXPECT_EQ(row.other, elements - 1024);
  EXPECT_TRUE(p.bounds.contain(row.gather.position + centre.gather.position));
  EXPECT_FALSE(p.bounds.contain(row.gather.position + p.depth.at(5 * 1024L).gather.position));
}

TEST(Lowering, RefusesAPaddedImageWhosePositionsOverflow) {
  Geometry g =
      geometry_of(parse_conv_key("conv-fwd-fp32-ncdhw-n1-c1-i1x1x1-k1-f1x1x1-p0x0x0-s1x1x1-d1x1x1-g1"));
  for (int axis = 0; axis < 3; ++axis) {
    g.padding[axis] = g.stride[axis] = 1 << 20;
    g.y.size[axis] = 3;
  }
  EXPECT_FALSE(lower(g, 0));
}

TEST(Lowering, ThreadsFollowMemoryOrder) {
  const auto order = [](const char* key) {
    const Product p = only_product(key);
    return std::pair(p.gathered_along_depth, p.dense_along_depth);
  };
  EXPECT_EQ(order("conv-fwd-fp16-nhwc-n8-c64-i56x56-k64-f3x3-p1x1-s1x1-d1x1-g1"), std::pair(true, true));
  EXPECT_EQ(order("conv-fwd-fp32-nchw-n8-c64-i56x56-k64-f1x1-p0x0-s1x1-d1x1-g1"), std::pair(false, true));
  EXPECT_EQ(order("conv-dgrad-fp16-nhwc-n8-c64-i56x56-k64-f3x3-p1x1-s1x1-d1x1-g1"), std::pair(true, false));
  EXPECT_EQ(order("conv-wgrad-fp16-nhwc-n8-c64-i56x56-k64-f3x3-p1x1-s1x1-d1x1-g1"), std::pair(false, false));
  EXPECT_EQ(order("conv-wgrad-fp32-nchw-n8-c64-i56x56-k64-f1x1-p0x0-s1x1-d1x1-g1"), std::pair(true, true));
}

TEST(Tiling, SplitsADeepReductionOverTheWholeDevice) {
  const Tiling tiling = tile(
      only_product("conv-wgrad-fp32-nchw-n1024-c3-i224x224-k64-f7x7-p3x3-s2x2-d1x1-g1"), kMultiprocessors);
  EXPECT_EQ(tiling.tiles, 2);
  EXPECT_EQ(tiling.blocks, kMultiprocessors * resident_blocks(kWideColumns));
}

TEST(Tiling, SplitsCoverTheDepthAndFitTheirRoom) {
  std::mt19937_64 random(2);
  int split = 0;
  for (int i = 0; i < 3000; ++i) {
    const Product p = lower(geometry_of(random_problem(random, 1e12, 300)), 0).value();
    const int multiprocessors = 1 + i % 310;
    const Tiling tiling = tile(p, multiprocessors);
    ASSERT_GE(tiling.splits * tiling.split_depth, p.depth.count());
    ASSERT_LE(tiling.blocks, multiprocessors * resident_blocks(tiling.tile_columns));
    if (tiling.splits == 1) continue;
    ++split;
    ASSERT_LE(tiling.splits * p.groups.count * p.rows.count() * p.columns.count,
              partial_sums_room(multiprocessors));
  }
  EXPECT_GT(split, 100);
}

}  // namespace
}  // namespace convwatch::agent::gpu
