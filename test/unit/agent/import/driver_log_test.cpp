#include <cmath>

#include "test/unit/agent/import/support.h"

// The logs have the formats of real drivers, and invented numbers.
namespace convwatch::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

std::string command(const std::string& flags = "-F 1", const std::string& operation = "convfp16") {
  return "MIOpenDriver " + operation + " -n 2 -c 8 -H 9 -W 9 -k 4 -t 1 " + flags + "\n";
}

std::string timing(const std::string& ms, const std::string& solver = "107/Fast",
                   const std::string& pass = "Forward") {
  return "MIOpen " + pass + " Conv. Algorithm: 5, Solution: " + solver + "\nGPU Kernel Time " + pass +
         " Conv. Elapsed: " + ms + " ms (average)\n";
}

Result only_result(const std::string& log) {
  const Imported imported = import_checked(log);
  EXPECT_THAT(imported.results, SizeIs(1));
  return imported.results.front();
}

TEST(DriverLog, MatchesVerdictsByDirection) {
  const Imported imported = import_checked(
      "$ ./bin/" + command("-F 6") + command("-F 6") + "PRNG seed: 1\n" +
      "Timestamp: 2026-05-27 14:49:25 UTC; Host Name: ci-7; ROCm: 7.1.0; MIOpen Driver: 3.5.1; "
      "GPU Model: 8 x AMD Instinct MI300X\n"
      "Wall-clock Time Backward Data Conv. Elapsed: 9.4 ms\n" +
      timing("0.5", "0/UNKNOWN", "Backward Data") + timing("2", "110/Wrw", "Backward Weights") +
      "Backward Convolution Data Verifies OK on GPU reference (0.0002 < 0.082)\n"
      "Backward Convolution Weights FAILED: 0.24 > 0.082\n");
  EXPECT_THAT(imported.warnings, IsEmpty());
  ASSERT_THAT(imported.results, SizeIs(2));
  EXPECT_EQ(imported.results[0].problem, "conv-dgrad-fp16-nchw-n2-c8-i9x9-k4-f3x3-p0x0-s1x1-d1x1-g1");
  EXPECT_EQ(static_cast<const Measurement&>(imported.results[0]),
            (Measurement{Status::ok, {}, {0.5}, NumericalError{Metric::miopen_rms, 0.0002}}));
  EXPECT_EQ(imported.results[1].status, Status::wrong);
  EXPECT_EQ(imported.results[1].solver, (Solver{"110", "Wrw"}));
  EXPECT_THAT(imported.results[1].reproduce, testing::EndsWith("-F 4 -t 1 -S 110"));
  EXPECT_EQ(imported.target, "mi300x.miopen.driver");
  EXPECT_EQ(imported.environment.at("library_version"), "3.5.1");
  EXPECT_EQ(format_timestamp(imported.build_date.value()), "2026-05-27T14:49:25Z");
}

TEST(DriverLog, JudgesTheErrorItself) {
  const auto status = [](const char* operation, const std::string& verdict) {
    return only_result(command("-F 1", operation) + timing("1") + "Forward Convolution " + verdict).status;
  };
  EXPECT_EQ(status("convfp16", "Verifies OK on GPU reference (0.071 < 0.082)"), Status::wrong);
  EXPECT_EQ(status("convbfp16", "Verifies OK on GPU reference (0.37 < 0.656)"), Status::wrong);
  EXPECT_EQ(status("convbfp16", "Verifies OK on GPU reference (0.071 < 0.656)"), Status::wrong);
  EXPECT_EQ(status("conv", "Verifies on CPU and GPU (0.009)"), Status::wrong);
  EXPECT_EQ(status("conv", "Failed: -nan"), Status::wrong);
  EXPECT_EQ(status("convfp16", "Verifies OK on CPU reference (0.0014)"), Status::ok);
  EXPECT_EQ(status("convbfp16", "Verifies OK on GPU reference (0.0017 < 0.656)"), Status::ok);
  EXPECT_EQ(status("conv", "Verifies OK on GPU reference (8.7e-05 < 0.01)"), Status::ok);
  EXPECT_EQ(status("conv", "Verifies on CPU and GPU"), Status::ok);
}

TEST(DriverLog, ARunThatFailedIsNotAWrongResult) {
  const std::string marker =
      "RunForwardGPU() FAILED, rc = 0x7\nForward Convolution FAILED: 1.79769e+308 > 0.082\n";
  const std::pair<std::string, Status> failures[] = {
      {marker, Status::error},
      {timing("1") + marker, Status::error},
      {"MIOpen Error: x.cpp:1: No suitable algorithm was found\n" + marker, Status::unsupported},
      {"MIOpen Error: x.cpp:1: hipMalloc: out of memory\nAborted (core dumped)", Status::out_of_memory},
      {"Memory access fault by GPU node-2\n", Status::crashed},
      {"PRNG seed: 1\n", Status::error}};
  for (const auto& [output, status] : failures) {
    const Result result = only_result(command() + output);
    EXPECT_EQ(result.status, status) << output;
    EXPECT_EQ(result.error, std::nullopt);
    EXPECT_THAT(result.time_ms, IsEmpty());
  }
  EXPECT_EQ(only_result(command() + "MIOpen Error: one solver failed\n" + timing("1")).status, Status::ok);
}

TEST(DriverLog, ReadsJsonLines) {
  const Result result = only_result(
      command("-F 2") +
      R"({"performance":{"solution":"155/Bwd","direction":"backward_data","results":{"average_time_ms":0.25}}})"
      "\n"
      R"({"verification":{"direction":"backward_data","status":"FAILED","error":nan,"tolerance":0.082}})");
  EXPECT_THAT(result.time_ms, ElementsAre(0.25));
  EXPECT_EQ(result.solver.id, "155");
  EXPECT_EQ(result.status, Status::wrong);
  EXPECT_TRUE(std::isinf(result.error.value().value));
}

TEST(DriverLog, RepeatsAreSamplesAndForcedSolversCandidates) {
  const Result result = only_result(command("-F 1 -i 3") + "$ sh run.sh\n" + command("-F 1 -S 85") +
                                    timing("9", "85/Naive") + command() + timing("1") +
                                    "Forward Convolution FAILED: 0.5 > 0.082\n" + command() + timing("1.5"));
  EXPECT_THAT(result.time_ms, ElementsAre(1, 1.5));
  EXPECT_EQ(result.status, Status::wrong);
  EXPECT_THAT(result.candidates, ElementsAre(Measurement{Status::ok, {"85", "Naive"}, {9}}));
}

TEST(DriverLog, NeverCreditsOutputToAnotherCommand) {
  const Imported imported = import_checked(
      command() + timing("1") + "# " + command("-F 1 -n 3") + timing("7") + command("-F 1", "convfp8") +
      timing("8") + command("-F 1 -n 4") + timing("0.000000") + command("-F 1 -n 5") + timing("0,5"));
  EXPECT_THAT(imported.results.at(0).time_ms, ElementsAre(1));
  EXPECT_THAT(imported.results,
              testing::Not(testing::Contains(testing::Field(&Result::time_ms, ElementsAre(7)))));
  EXPECT_THAT(imported.warnings,
              ElementsAre(HasSubstr("f:1: a direction was timed but not verified"),
                          HasSubstr("f:5: skipped output whose command is missing"),
                          HasSubstr("f:7: skipped a command and its output: operation 'convfp8'"),
                          HasSubstr("f:10: skipped a direction whose time is not above 0"),
                          HasSubstr("f:13: skipped a direction whose time is missing"),
                          HasSubstr("f:15: skipped a line, as the time is not a number")));
}

TEST(DriverLog, SaysWhatToDoWithoutTimes) {
  EXPECT_THAT([] { import_content(command(), "f"); }, refuses("`convwatch-agent run`"));
  EXPECT_THAT([] { import_content(command("-t 0") + "PRNG seed: 1", "f"); }, refuses("add -t 1"));
}

}  // namespace
}  // namespace convwatch::agent
