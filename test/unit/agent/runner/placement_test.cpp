#include "agent/runner/placement.h"

#include <gtest/gtest.h>

#include <map>
#include <vector>

namespace convwatch::agent {
namespace {

std::string key(int number) {
  return "conv-fwd-fp32-nchw-n" + std::to_string(number) + "-c1-i1x1-k1-f1x1-p0x0-s1x1-d1x1-g1";
}

TEST(Placement, SpreadsEvenlyAndMovesOnlyTheProblemsOfALostCard) {
  const std::vector<std::string> eight{"GPU-0", "GPU-1", "GPU-2", "GPU-3",
                                       "GPU-4", "GPU-5", "GPU-6", "GPU-7"};
  const std::vector<std::string> seven(eight.rbegin(), eight.rend() - 1);
  std::map<std::string, int> shares;
  std::map<std::string, int> heirs;
  for (int number = 1; number <= 4000; ++number) {
    const std::string& before = eight[card_of(key(number), eight)];
    const std::string& after = seven[card_of(key(number), seven)];
    ++shares[before];
    if (before == "GPU-0") {
      ++heirs[after];
    } else {
      ASSERT_EQ(after, before);
    }
  }
  for (const std::string& card : eight) EXPECT_NEAR(shares[card], 500, 80);
  for (const std::string& card : seven) EXPECT_NEAR(heirs[card], 71, 35);
}

TEST(Placement, NeverChanges) {
  const std::vector<std::string> cards{"a", "b", "c", "d"};
  std::string placed;
  for (int number = 1; number <= 16; ++number) placed += cards[card_of(key(number), cards)];
  EXPECT_EQ(placed, "abadcdcaccdcacca");
}

}  // namespace
}  // namespace convwatch::agent
