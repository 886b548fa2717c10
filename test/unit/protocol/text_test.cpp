#include "protocol/text.h"

#include <gtest/gtest.h>

#include "protocol/input_error.h"
#include "protocol/statistics.h"
#include "protocol/timestamp.h"

namespace convwatch {
namespace {

TEST(Text, StaysText) {
  EXPECT_EQ(shell_word("/opt/lib-1.so"), "/opt/lib-1.so");
  EXPECT_EQ(shell_word("a'b $(c)"), R"('a'\''b $(c)')");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(one_line("a\n\x1b[2J\xC2\x9B é"), "a  [2J  é");
  EXPECT_EQ(clean_text(std::string("a\0\xFF\xED\xA0\x80éé", 10), 9), "a?????é");
}

TEST(Text, GlobsTakeBracketsLiterally) {
  EXPECT_TRUE(glob_match("layer?.*conv*", "layer1.0.conv2"));
  EXPECT_TRUE(glob_match("*[0]", "x[0]"));
  EXPECT_TRUE(glob_match("**", ""));
  EXPECT_FALSE(glob_match("conv1", "layer1.conv1"));
  EXPECT_FALSE(glob_match("*a", "ab"));
}

TEST(Text, TimesHaveThreeDigits) {
  EXPECT_EQ(format_ms(2870.2), "2.87 s");
  EXPECT_EQ(format_ms(999.7), "1.00 s");
  EXPECT_EQ(format_ms(-27.09), "-27.1 ms");
  EXPECT_EQ(format_ms(0.5913), "591 us");
  EXPECT_EQ(format_ms(4e-6), "4.00 ns");
}

TEST(Timestamp, SpellingsOfOneMomentAgree) {
  for (const char* text :
       {"2026-09-10", "2026-09-10T00:00Z", "2026-09-10t00:00:00.000000999z", "2026-09-10 02:00:00 +0200",
        "2026-09-09T18:30:00-05:30", "2026-09-10T01:00:00+01"}) {
    EXPECT_EQ(format_timestamp(parse_timestamp(text, "date")), "2026-09-10T00:00:00Z") << text;
  }
  EXPECT_EQ(format_timestamp(parse_timestamp("2024-02-29T23:59:59.5Z", "date")),
            "2024-02-29T23:59:59.500000Z");
}

TEST(Timestamp, RefusesWhatIsAmbiguousOrImpossible) {
  for (const char* text : {"", "10/09/2026", "2026-09-10T02:00:00", "2026-02-29", "2026-09-10T24:00:00Z",
                           "2026-09-10x", "1970-01-01T00:00:00+01:00", "2026-09-10T02:00:00.Z"}) {
    EXPECT_THROW(parse_timestamp(text, "date"), InputError) << text;
  }
}

TEST(Statistics, Median) {
  EXPECT_EQ(median(std::vector{9.0, 1.0, 2.0}), 2);
  EXPECT_EQ(median(std::vector{9.0, 1.0, 2.0, 4.0}), 3);
}

}  // namespace
}  // namespace convwatch
