#include <gmock/gmock.h>

#include "workloads/input/file.h"
#include "workloads/input/lines.h"
#include "workloads/suite.h"

namespace convwatch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;

std::vector<std::string> numbered_lines(std::string_view text) {
  std::vector<std::string> all;
  input::LineReader lines(text);
  while (const auto line = lines.next())
    all.push_back(std::to_string(line->number) + " " + std::string(line->text));
  return all;
}

std::vector<std::string> described(const Suite& suite) {
  std::vector<std::string> all;
  all.reserve(suite.layers.size());
  for (const Layer& one : suite.layers)
    all.push_back(one.name + " " + std::to_string(one.count) + " " + one.problem);
  return all;
}

TEST(Lines, LoseWhatTerminalsAndCiSystemsAdd) {
  for (const std::string before : {"",
                                   "\xEF\xBB\xBF",
                                   "  \t",
                                   "\xC2\xA0",
                                   "\x1B[1;32m",
                                   "\x1B]0;title\a",
                                   "\x1B_bk;t=1\a",
                                   "\x1B(B\x1B[m",
                                   "$ ",
                                   "+ ",
                                   "me@gpu-7:~/src$ ",
                                   "(env) [root@box build]# ",
                                   "PS C:\\Program Files> ",
                                   "2026-09-10T02:00:00.1234567Z ",
                                   "[2026-09-10T02:00:00.123Z] ",
                                   "[02:00:00] ",
                                   "02:00:00  ",
                                   "2026-09-10 02:00:00,123 +0200 ",
                                   "Sep 10 02:00:00 ",
                                   "[  12.345678] ",
                                   "2026-09-10T02:00:00.123456Z 01O ",
                                   "job\tstep\t2026-09-10T02:00:00.1Z ",
                                   "2026-09-10T02:00:00Z \x1B[32m$ "}) {
    EXPECT_THAT(numbered_lines(before + "1024-14-14-3x3 -# 1\x1B[0m \r\n"),
                ElementsAre("1 1024-14-14-3x3 -# 1"))
        << before;
  }
}

TEST(Lines, KeepTheNumbersThatAnEditorShows) {
  EXPECT_THAT(numbered_lines("# a \\\n\na \\\r\n> b\\\nc\n// d\n10%\r20%\ne `\nf"),
              ElementsAre("3 a  bc", "7 10%", "7 20%", "8 e f"));
  EXPECT_THAT(numbered_lines("a\r\rb\\"), ElementsAre("1 a", "3 b"));
}

TEST(File, Utf16BecomesUtf8) {
  EXPECT_EQ(input::decode({"\xFF\xFE"
                           "a\0\xE9\0\x3D\xD8\x00\xDE",
                           10},
                          "f"),
            "\xEF\xBB\xBF"
            "aé\xF0\x9F\x98\x80");
  EXPECT_EQ(input::decode({"\0a\0b", 4}, "f"), "ab");
}

TEST(File, NamesASuiteWithoutItsDate) {
  EXPECT_EQ(input::suite_name_of("/logs/train-2026-09-10T0200.log.gz", "x"), "train");
  EXPECT_EQ(input::suite_name_of("Resnet50_v1.5_FP16.txt", "x"), "Resnet50_v1.5_FP16");
  for (const char* copy : {"r50_2026-03-07 (1).csv", "r50(2).csv", "r50 - Copy.csv", "r50_03-05-2026.csv"})
    EXPECT_EQ(input::suite_name_of(copy, "x"), "r50");
  EXPECT_EQ(input::suite_name_of("20260910.log", "x"), "x");
  EXPECT_EQ(input::suite_name_of("-", "x"), "x");
}

TEST(LayerFile, HasSettingsTablesAndKeys) {
  const Suite suite = parse_suite(R"(suite = mine
batch = 4
direction = fwd
name  count  c  input  k  filter  stride  dtype  # any order
a     2      8  9x10   4  3       1x2     -
b     3      8  9x10   4  3x3     1x2     fp32   # as in MIOpenDriver conv -n 4
transposed = yes
layer  in_channels  out_channels  input      kernel_size  stride  output_padding  direction  batch
up     8            4             (2, 5, 5)  3            2       1               dgrad+wgrad  1
conv-fwd-int8-nhwc-n1-c1-i1x1-k1-f1x1-p0x0-s1x1-d1x1-g1
)",
                                  "f");
  EXPECT_EQ(suite.name, "mine");
  EXPECT_THAT(suite.warnings, IsEmpty());
  EXPECT_THAT(described(suite),
              ElementsAre("a 5 conv-fwd-fp32-nchw-n4-c8-i9x10-k4-f3x3-p0x0-s1x2-d1x1-g1",
                          "up 1 conv-dgrad-fp32-ncdhw-n1-c8-i2x5x5-k4-f3x3x3-p0x0x0-s2x2x2-d1x1x1-g1-t1x1x1",
                          "up 1 conv-wgrad-fp32-ncdhw-n1-c8-i2x5x5-k4-f3x3x3-p0x0x0-s2x2x2-d1x1x1-g1-t1x1x1",
                          " 1 conv-fwd-int8-nhwc-n1-c1-i1x1-k1-f1x1-p0x0-s1x1-d1x1-g1"));
}

TEST(LayerFile, MayComeFromASpreadsheet) {
  const auto expected =
      described(parse_suite("name c input k filter stride\n\"a b\" 8 9 4 3 -\n- 8 9 4 1 2", "f"));
  ASSERT_THAT(expected, SizeIs(6));
  for (const char* text :
       {"name,c,input,k,filter,stride\r\na b,8,9,4,3,\r\n,,,,,\r\n,8,9,4,1,2\r\n",
        "sep=;\nName;C;Input;K;Filter;Stride\n\"a b\";8.0;9;4;3\n;8;9;4;1;2",
        "name\tc\tinput\tk\tfilter\tstride\na b\t8\t9\t4\t3\t\n\t8\t9\t4\t1\t2",
        "name\t\tc\tinput\tk\tfilter\tstride\n\"a b\"\t\t8\t9\t4\t3\t-\n-\t\t8\t9\t4\t1\t2",
        ",name,c,input,k,filter,stride\n0,a b,8,\"(9, 9)\",4,3×3,\n1,,8,9X9,4,1,2",
        "name,c,input,k,filter,stride,note\na b,8e0,9,4.000E+00,3,,\"one\nc,8,9,4,1,2\"\n,8,9,4,1,2,\"x, y\"",
        "name,c,input,k,filter,stride,note\na b,8,9,4,3,,its stride and padding\n,8,9,4,1,2,",
        "| name | c | input | k | filter | stride |\n|---|--:|\n| a b | 8|9|4|3| |\n| |8|9|4|1|2|"}) {
    EXPECT_EQ(described(parse_suite(text, "f")), expected) << text;
  }
}

TEST(LayerFile, WarnsOfASpreadsheetsOwnColumnsAndTotals) {
  const Suite suite =
      parse_suite("name,GFLOP,c,input,k,filter,direction\na,1.5,8,9,4,3,fwd\nTotal,1.5,8,,4", "f");
  EXPECT_THAT(described(suite), ElementsAre("a 1 conv-fwd-fp32-nchw-n32-c8-i9x9-k4-f3x3-p0x0-s1x1-d1x1-g1"));
  EXPECT_THAT(suite.warnings,
              ElementsAre("f:1: ignored the unknown column 'GFLOP'", "f:3: skipped a row of totals"));
}

TEST(LayerFile, AnOpenQuoteSwallowsNoRow) {
  EXPECT_THAT([] { parse_suite("c,input,k,filter,note\n8,9,4,3,\"a\n8,9,4,1,\"b\"\n", "f"); },
              ThrowsMessage<InputError>(HasSubstr("f:2: a quote is not closed")));
}

TEST(LayerFile, AFaultHasItsLineAndCause) {
  const std::pair<const char*, const char*> faults[] = {
      {"a 8 9 4", "the row has 4 cells, but the header has 5; write - for a default"},
      {"a 8 9 4 3 1", "the row has 6 cells"},
      {"a eight 9 4 3", "c: 'eight' is not a whole number"},
      {"a 1.000 9 4 3", "c: '1.000' is not a whole number"},
      {"a 1.2E+05 9 4 3", "c: '1.2E+05' is not a whole number"},
      {"a 0 9 4 3", "c is 0, but must be at least 1"},
      {"a 8 9x 4 3", "input: '9x' is not a size"},
      {"a 8 9x9x9 4 3x3", "input has 3 numbers, but filter has 2"},
      {"a 8 2 4 3", "the output is empty"},
      {"a - 9 4 3", "the layer has no value for c"},
      {"\"a 8 9 4 3", "a quote is not closed"},
      {"dtype = half", "dtype: 'half' is not one of fp32"},
      {"bacth = 4", "setting 'bacth' is not"},
      {"name c input k filter strdie", "column 'strdie' is not one of"},
      {"name c input k filter pad_h", "column 'pad_h' is not one of"},
      {"name c input k filter g", "column 'g' is not one of"},
      {"name c input k filter c", "column c appears twice"},
      {"conv-fwd-fp32", "'conv-fwd-fp32' is not a problem key"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { parse_suite(std::string("name c input k filter\n\n") + fault.first, "my.layers"); },
                ThrowsMessage<InputError>(HasSubstr(std::string("my.layers:3: ") + fault.second)));
  }
  EXPECT_THAT([] { parse_suite("a 8 9 4 3", "f"); }, ThrowsMessage<InputError>(HasSubstr("f:1: ")));
  EXPECT_THAT([] { parse_suite("", "f"); }, ThrowsMessage<InputError>(HasSubstr("f: holds no")));
}

TEST(CommandList, ALogsRepeatsBecomeCounts) {
  const std::string shape = "] ./bin/MIOpenDriver convfp16 -n 2 -c 8 -H 9 -W 9 -k 4 -t 1 -F ";
  const std::string call = "MIOpen(HIP): Command [LogCmdConvolution" + shape;
  const std::string search = "MIOpen(HIP): Command [LogCmdFindConvolution" + shape;
  const Suite suite =
      parse_suite("epoch 1\n" + search + "1\n" + call + "1\n 3%|# |\r" + call + "1 -S 0\n" + search +
                      "4\nMIOpen(HIP): Command [LogCmdBNorm] ./bin/MIOpenDriver bnorm -n 2\n" + call,
                  "train.log");
  EXPECT_EQ(suite.name, "train-fp16-nchw-n2");
  EXPECT_THAT(described(suite), ElementsAre(" 2 conv-fwd-fp16-nchw-n2-c8-i9x9-k4-f3x3-p0x0-s1x1-d1x1-g1",
                                            " 1 conv-wgrad-fp16-nchw-n2-c8-i9x9-k4-f3x3-p0x0-s1x1-d1x1-g1"));
  EXPECT_THAT(suite.warnings,
              ElementsAre("train.log:1: skipped a line with no MIOpenDriver command: 'epoch 1' (also line 4)",
                          HasSubstr("train.log:6: skipped a command: operation 'bnorm'"),
                          "train.log:7: skipped a command: '-F' has no value"));
}

TEST(CommandList, ATornLogLineIsNotCompletedWithDefaults) {
  const std::string call = "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv -n 2 -c 8 -H 9";
  const Suite suite = parse_suite(call + " -W 9 -k 4 -F 1 -t 1\n" + call, "f");
  EXPECT_THAT(suite.layers, SizeIs(1));
  EXPECT_THAT(suite.warnings, ElementsAre("f:2: skipped a command: the logged command is cut short"));
}

TEST(CommandList, AFaultThatAPersonCanMendStopsIt) {
  EXPECT_THAT([] { parse_suite("MIOpenDriver conv\nMIOpenDriver conv --batchsze 8", "list"); },
              ThrowsMessage<InputError>(HasSubstr("list:2: '--batchsze' is not a flag")));
  EXPECT_THAT([] { parse_suite("MIOpenDriver pool -n 1", "list"); },
              ThrowsMessage<InputError>(HasSubstr("list:1: skipped a command: operation 'pool'")));
}

}  // namespace
}  // namespace convwatch
