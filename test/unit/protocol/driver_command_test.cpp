#include "protocol/ops/conv/driver_command.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace convwatch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;

const std::string kShape = " -n 2 -c 8 -H 9 -W 10 -k 4 -y 3 -x 1";
constexpr const char* kKey = "conv-fwd-fp32-nchw-n2-c8-i9x10-k4-f3x1-p0x0-s1x1-d1x1-g1";

DriverCommand parse(const std::string& line) {
  return parse_driver_command(line).value();
}

DriverCommand with_flags(const std::string& flags) {
  return parse("MIOpenDriver conv" + kShape + " " + flags);
}

TEST(DriverCommand, IsWrittenAsMIOpenLogsIt) {
  const ConvProblem p = parse_conv_key("conv-wgrad-fp16-nhwc-n8-c3-i224x200-k64-f7x5-p3x2-s2x1-d1x4-g1");
  EXPECT_EQ(to_driver_command(p, "110"),
            "MIOpenDriver convfp16 -n 8 -c 3 -H 224 -W 200 -k 64 -y 7 -x 5 -p 3 -q 2 -u 2 -v 1 -l 1 -j 4 "
            "--in_layout NHWC --fil_layout NHWC --out_layout NHWC -m conv -g 1 -F 4 -t 1 -S 110");
  EXPECT_EQ(to_driver_command(p, "1; rm -rf x"), to_driver_command(p));
}

RC_GTEST_PROP(DriverCommand, ReadsBackWhatItWritesAndNeedsNoQuotes, ()) {
  const auto between = [](std::int64_t low, std::int64_t high) {
    return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
  };
  ConvProblem p{static_cast<Direction>(between(0, 2)), static_cast<DataType>(between(0, 4)),
                static_cast<Layout>(between(0, 3)), between(1, 300)};
  p.transposed = between(0, 1) == 1;
  p.groups = between(1, 4);
  p.c = p.groups * between(1, 9);
  p.k = p.groups * between(1, 9);
  for (int i = 3 - p.spatial_rank(); i < 3; ++i) {
    p.input[i] = between(20, 99);
    p.filter[i] = between(1, 7);
    p.padding[i] = between(0, 3);
    p.stride[i] = between(1, 3);
    p.dilation[i] = between(1, 3);
    p.output_padding[i] = p.transposed ? between(0, p.stride[i] - 1) : 0;
  }
  const std::string command = to_driver_command(p);
  RC_ASSERT(command.find_first_of("!@$#^%&'\"") == std::string::npos);
  RC_ASSERT((parse(command) == DriverCommand{.problems = {to_key(p)}, .timed = true}));
}

TEST(DriverCommand, HasTheDriversDefaults) {
  const DriverCommand command = parse("MIOpenDriver conv");
  ASSERT_THAT(command.problems, SizeIs(3));
  EXPECT_EQ(command.problems[2], "conv-wgrad-fp32-nchw-n100-c3-i32x32-k32-f3x3-p0x0-s1x1-d1x1-g1");
  EXPECT_THAT(parse("MIOpenDriver convint8").problems, SizeIs(1));
  EXPECT_EQ(parse_conv_key(with_flags("-F 6").problems.front()).direction, Direction::dgrad);
  EXPECT_EQ(with_flags("-n 7 -g 0 --conv_stride_d 0 --batchsize 2").problems[0], kKey);
}

TEST(DriverCommand, IsFoundAmongOtherWords) {
  for (const std::string before :
       {"conv", "MIOpenDriver: conv", "cd /x/MIOpenDriver && MIOPEN_FIND_MODE=1 ./bin/MIOpenDriver conv",
        R"("C:\rocm bin\MIOpenDriver.exe" conv)", "\"${DRIVER}\" conv",
        "17 MIOpen(HIP) 12.5: Command [LogCmdConvolution] ./bin/MIOpenDriver conv -t 1"}) {
    for (const char* behind : {"", " # conv1", " 2>&1 | tee -a log", "; echo done", " > out", " -t '1' &"}) {
      EXPECT_EQ(parse(before + kShape + behind).problems[0], kKey) << before << behind;
    }
  }
  for (const char* prose :
       {"", "Built target MIOpenDriver", "MIOpenDriver is slow", "conv - 3 8x8", "conv1 3"}) {
    EXPECT_EQ(parse_driver_command(prose), std::nullopt) << prose;
  }
}

TEST(DriverCommand, ReadsShortDepthFlagsQuotedOrNot) {
  EXPECT_EQ(with_flags(R"(-_ 3 '-!' 12 -@ 2 -\$ 1 -# 3 -^ 2 -& 0 -F 1)").problems[0],
            "conv-fwd-fp32-ncdhw-n2-c8-i12x9x10-k4-f2x3x1-p1x0x0-s3x1x1-d2x1x1-g1");
}

TEST(DriverCommand, PadModeReplacesThePadding) {
  EXPECT_EQ(parse_conv_key(with_flags("-y 7 -x 7 -u 2 -v 2 -z same").problems[0]).padding, (Extent{0, 3, 2}));
  EXPECT_EQ(parse_conv_key(with_flags("-p 1 -z valid").problems[0]).padding, (Extent{0, 0, 0}));
  EXPECT_EQ(parse_conv_key(with_flags("-p 1 -l 2 -z valid").problems[0]).padding, (Extent{0, 1, 0}));
}

TEST(DriverCommand, OneChannelsLastTensorMakesTheProblemChannelsLast) {
  const DriverCommand lone = with_flags("--out_layout NHWC");
  EXPECT_EQ(parse_conv_key(lone.problems[0]).layout, Layout::nhwc);
  EXPECT_THAT(lone.notes, ElementsAre(HasSubstr("taken as nhwc")));
  // A 1x1 filter is the same memory in both layouts, and MIOpen logs it as NCHW.
  EXPECT_THAT(with_flags("-y 1 --in_layout NHWC --out_layout NHWC").notes, IsEmpty());
}

TEST(DriverCommand, UndoesWhatLoggingLoses) {
  const std::string logged = "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv" + kShape;
  EXPECT_EQ(parse_conv_key(parse(logged + " -m trans -g 2 -F 1 -t 1").problems[0]).k, 8);
  EXPECT_EQ(parse_conv_key(with_flags("-m trans -g 2").problems[0]).k, 4);
  const DriverCommand old =
      parse("miopenConvolutionBackwardData: ./bin/MIOpenDriver conv" + kShape + " -t 1");
  ASSERT_THAT(old.problems, SizeIs(1));
  EXPECT_EQ(parse_conv_key(old.problems[0]).direction, Direction::dgrad);
}

TEST(DriverCommand, SaysHowItReadAnOddFlag) {
  const DriverCommand command = with_flags("-in_layout NHWC --new_flag 1 -S 110");
  EXPECT_EQ(parse_conv_key(command.problems[0]).layout, Layout::nchw);
  EXPECT_THAT(command.notes, ElementsAre(HasSubstr("'-in_layout' is read as -i")));
  EXPECT_THAT(command.unknown_flags, ElementsAre("--new_flag"));
  EXPECT_TRUE(command.forces_solver);
  EXPECT_FALSE(with_flags("-S 0").forces_solver);
}

TEST(DriverCommand, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> faults[] = {{"-n", "'-n' has no value"},
                                                        {"-n two", "'-n' needs a whole number, found 'two'"},
                                                        {"-n 99999999999999999999", "needs a whole number"},
                                                        {"--batchsize=4", "a space before a value"},
                                                        {"7", "expected a flag, found '7'"},
                                                        {"-g 3", "3 groups do not divide"},
                                                        {"-u 0 -z same", "stride height is 0"},
                                                        {"-F 8", "-F is 8"},
                                                        {"-m deconv", "'deconv' is not one of conv, trans"},
                                                        {"-I NDHWC", "needs --spatial_dim 3"},
                                                        {"&& MIOpenDriver conv -n 1", "second command"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { with_flags(fault.first); }, ThrowsMessage<InputError>(HasSubstr(fault.second)));
  }
  for (const char* other :
       {"MIOpenDriver bnorm -n 1", "MIOpenDriver convfp8 -n 1", "conv -I CHWN", "conv -U fp8"}) {
    EXPECT_THROW(parse(other), UnsupportedCommand) << other;
  }
}

}  // namespace
}  // namespace convwatch
