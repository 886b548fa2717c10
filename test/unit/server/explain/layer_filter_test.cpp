#include "server/explain/layer_filter.h"

#include <gtest/gtest.h>

namespace convwatch::server {
namespace {

bool finds(std::string_view query) {
  constexpr std::string_view kKey = "conv-wgrad-fp32-nchw-n1024-c64-i56x56-k256-f3x3-p1x1-s1x1-d1x1-g1";
  return words_not_in_layer(filter_words(query), "stem\nConv12", kKey).empty();
}

TEST(LayerFilter, TakesNamesLabelsAndPartsOfTheKey) {
  for (const char* query :
       {"", " cONV12\twgrad ", "3×3", "3x3", "64→256", "64->256", "1024", "-f3x3-", "wgr"})
    EXPECT_TRUE(finds(query)) << query;
}

TEST(LayerFilter, FindsNumbersOnlyWholeAndSizesOnlyInTheLabel) {
  for (const char* query : {"conv1", "1×1", "1x1", "102", "4→256", "stem fwd", "%"})
    EXPECT_FALSE(finds(query)) << query;
}

}  // namespace
}  // namespace convwatch::server
