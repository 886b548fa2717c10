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

TEST(Placement, ShardsAreEvenUseEveryCardAndGiveProblemsOnlyToANewShard) {
  const std::vector<std::string> cards{"0", "1", "2", "3"};
  std::map<std::pair<int, std::size_t>, int> shares;
  for (int number = 1; number <= 4000; ++number) {
    const int of_four = shard_index_of(key(number), 4);
    const int of_five = shard_index_of(key(number), 5);
    ASSERT_TRUE(of_five == of_four || of_five == 4);
    ++shares[{of_four, card_of(key(number), cards)}];
  }
  EXPECT_EQ(shares.size(), 16U);
  for (const auto& [place, share] : shares) EXPECT_NEAR(share, 250, 60);
}

TEST(Placement, NeverChanges) {
  const std::vector<std::string> cards{"a", "b", "c", "d"};
  std::string placed;
  for (int number = 1; number <= 16; ++number) placed += cards[card_of(key(number), cards)];
  EXPECT_EQ(placed, "abadcdcaccdcacca");
  std::string shards;
  for (int number = 1; number <= 16; ++number) shards += std::to_string(shard_index_of(key(number), 4));
  EXPECT_EQ(shards, "2201032032023133");
}

}  // namespace
}  // namespace convwatch::agent
