#include "agent/worker/verify/element.h"

#include <gtest/gtest.h>

#include <cmath>

#include "agent/worker/verify/tally.h"

namespace convwatch::agent {
namespace {

TEST(Element, EveryFinite16BitValueSurvivesARoundTrip) {
  for (std::uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const auto half = static_cast<std::uint16_t>(bits);
    ASSERT_TRUE(std::isnan(from_fp16(half)) || to_fp16(from_fp16(half)) == half) << bits;
    ASSERT_TRUE(std::isnan(from_bf16(half)) || to_bf16(from_bf16(half)) == half) << bits;
  }
}

TEST(Element, Fp16RoundsToNearestEven) {
  EXPECT_EQ(from_fp16(0x3c00), 1.0f);
  EXPECT_EQ(from_fp16(0x0001), 0x1p-24f);
  EXPECT_EQ(from_fp16(0xfbff), -65504.0f);
  EXPECT_EQ(to_fp16(65520.0f), 0x7c00);
  for (std::uint16_t low = 0; low < 0x7bff; ++low) {
    const float middle = (from_fp16(low) + from_fp16(low + 1)) / 2;
    ASSERT_EQ(to_fp16(std::nextafter(middle, 0.0f)), low);
    ASSERT_EQ(to_fp16(middle), low + low % 2);
    ASSERT_EQ(to_fp16(std::nextafter(middle, 1e9f)), low + 1);
  }
}

TEST(Element, ThePrefillReadsAsUnwrittenInEveryFormat) {
  for (const Format format : {Format::fp32, Format::tf32, Format::fp16, Format::bf16, Format::int8}) {
    float cell = 0;
    std::memset(&cell, prefill_byte(format), sizeof cell);
    Tally tally{};
    tally.scan(7, load_output(&cell, format, 0));
    EXPECT_EQ(tally.unwritten, 1);
    EXPECT_EQ(tally.first_bad(), 7);
  }
}

TEST(Element, AWrappedOffsetReadsOtherData) {
  constexpr std::int64_t k2To31 = std::int64_t{1} << 31;
  const Fill fill{.seed = 5};
  EXPECT_NE(fill.value(9), fill.value(9 + k2To31));
  EXPECT_NE(fill.value(9), fill.value(9 + 2 * k2To31));
}

}  // namespace
}  // namespace convwatch::agent
