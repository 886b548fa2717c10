#include <fmt/core.h>

#include "test/unit/agent/import/support.h"

namespace convwatch::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const std::string kForward = "3-224-224-7x7-64-112-112-1-3x3-2x2-1x1-0-NCHW-BF16-F";
const std::string kValue = "=GemmFwdRest:1,0,miopenConvolutionFwdAlgoGEMM\n";

TEST(FindDb, KeysAreSeenFromTheForwardPass) {
  const std::pair<std::string, const char*> keys[] = {
      {kForward, "conv-fwd-bf16-nchw-n1-c3-i224x224-k64-f7x7-p3x3-s2x2-d1x1-g1"},
      {"64-112-112-7x7-3-224-224-1-3x3-2x2-1x1-0-NCHW-BF16-W",
       "conv-wgrad-bf16-nchw-n1-c3-i224x224-k64-f7x7-p3x3-s2x2-d1x1-g1"},
      {"8-9-5-3x1-4-9-10-2-1x0-1x2-1x1-0-NHWC-NHWC-NHWC-FP16-B_g2",
       "conv-dgrad-fp16-nhwc-n2-c4-i9x10-k8-f3x1-p1x0-s1x2-d1x1-g2"},
      {"8-4-4-1x1-2-4-4-2-0x0-1x1-1x1-0-NCHW-FP32-F_cxTF32",
       "conv-fwd-tf32-nchw-n2-c8-i4x4-k2-f1x1-p0x0-s1x1-d1x1-g1"},
      {"8-4-4-1x1-2-4-4-2-0x0-1x1-1x1-0-NCHW-FP32-W_g2_cxTF32",
       "conv-wgrad-tf32-nchw-n2-c2-i4x4-k8-f1x1-p0x0-s1x1-d1x1-g2"},
      {"4-5-6-7-2x3x1-8-3-6-4-2-0x1x0-1x1x2-2x1x1-0-NCDHW-FP32-F",
       "conv-fwd-fp32-ncdhw-n2-c4-i5x6x7-k8-f2x3x1-p0x1x0-s1x1x2-d2x1x1-g1"}};
  for (const auto& [theirs, ours] : keys)
    EXPECT_EQ(import_checked(theirs + kValue).results.at(0).problem, ours);
}

TEST(FindDb, KeepsKeysThatAreNoProblemKey) {
  for (const std::string& key :
       {kForward + "_ciFP8", std::string("8-1-1-4x4-2-1-1-2-0x0-1x1-1x1-0-NCHW-FP32-F"),
        std::string("8-4-4-1x1-2-4-4-2-0x0-1x1-1x1-0-NHWC-NCHW-NHWC-FP32-F"),
        std::string("8-4-4-1x1-2-4-4-2-0x0-1x1-1x1-0-NCHW-INT8INT8FP32-F")}) {
    const Imported imported = import_checked(key + kValue);
    EXPECT_EQ(imported.results.at(0).problem, "bench:miopen-find-db/" + key);
    EXPECT_THAT(imported.warnings, ElementsAre(HasSubstr("f:1: kept a key")));
  }
}

TEST(FindDb, TheLowestPositiveTimeWinsInBothFormats) {
  const std::string algorithm = "miopenConvolutionFwdAlgoDirect";
  std::string old_format = kForward + "=";
  std::string new_format = old_format;
  for (const auto& [solver, ms] : {std::pair("Zero", "0.0"),
                                   {"ConvDirectNaiveConvFwd", "2"},
                                   {"New<2-3>", "0.5"},
                                   {"Minus", "-355.7"}}) {
    old_format += fmt::format("{0}:{1},{2},0,{0},<unused>;", algorithm, solver, ms);
    new_format += std::string(solver) + ":" + ms + ",0," + algorithm + ";";
  }
  const Imported imported = import_checked(new_format);
  EXPECT_TRUE(import_checked(old_format).results == imported.results);
  const Result& result = imported.results.at(0);
  EXPECT_EQ(result.solver.name, "New<2-3>");
  EXPECT_THAT(result.time_ms, ElementsAre(0.5));
  ASSERT_THAT(result.candidates, SizeIs(3));
  EXPECT_EQ(result.candidates[0], (Measurement{Status::ok, {"85", "ConvDirectNaiveConvFwd"}, {2}}));
  EXPECT_EQ(result.candidates[2].status, Status::error);
  EXPECT_THAT(imported.warnings, ElementsAre(HasSubstr("f:1: a solver's time is not above 0")));
}

TEST(FindDb, AKeyWithoutATimeIsEmptied) {
  for (const char* value : {"=", "=GemmFwdRest:0,0,miopenConvolutionFwdAlgoGEMM"}) {
    EXPECT_EQ(import_checked(kForward + value).results.at(0).status, Status::unsupported);
  }
}

TEST(FindDb, ReportsEachLineThatItSkips) {
  const Imported imported = import_checked(kForward + kValue + kForward + kValue + "garbage\n1-2-3" + kValue +
                                           "1" + kForward + "=ConvAsm1x1U:1,16,1,64\n");
  EXPECT_THAT(imported.results, SizeIs(1));
  EXPECT_THAT(imported.warnings,
              ElementsAre(HasSubstr("f:2: skipped a line, as an earlier line has the same"),
                          HasSubstr("f:3: skipped a line, as it is not KEY=VALUE"),
                          HasSubstr("f:4: skipped a line, as the key"),
                          HasSubstr("f:5: skipped a line, as an entry is not")));
}

TEST(FindDb, AnOldEntryMayNameRocblasInPlaceOfItsAlgorithm) {
  const Imported imported =
      import_checked(kForward + "=miopenConvolutionFwdAlgoGEMM:gemm,8.5,64,rocBlas,<unused>");
  EXPECT_THAT(imported.warnings, IsEmpty());
  EXPECT_TRUE(imported.results.at(0).solver == (Solver{"33", "gemm"}));
  EXPECT_THAT(imported.results.at(0).time_ms, ElementsAre(8.5));
}

TEST(FindDb, ASolversNameIsOneWord) {
  EXPECT_THAT([] { import_content(kForward + "=Gemm FwdRest:1,0,miopenConvolutionFwdAlgoGEMM", "f"); },
              refuses("f:1: skipped a line, as an entry is not"));
}

TEST(FindDb, ItsNameGivesTheDevice) {
  const auto target = [](const char* path) { return import_checked(kForward + kValue, path).target; };
  EXPECT_EQ(target("db/gfx942130.HIP.fdb.txt"), "gfx942-304cu.miopen.find-db");
  EXPECT_EQ(target("old-gfx90a_xnack6e.HIP.fdb.txt.bz2"), "gfx90a-110cu.miopen.find-db");
  EXPECT_EQ(target("gfx1030_36.HIP.3_3_0_abc.ufdb.txt"), "gfx1030-36cu.miopen.find-db");
  EXPECT_EQ(target("gfx942/new.txt"), "");
  EXPECT_EQ(import_checked(kForward + kValue, "gfx906_60.HIP.3_3_0_abc.ufdb.txt").build_label, "3_3_0_abc");
}

std::string benchmarks(const std::string& entries) {
  return R"({"context": {"date": "2026-09-10T04:00:00+02:00", "executable": "out/gemm_bench", "host_name": "ci"},)"
         "\n\"benchmarks\": [\n" +
         entries + "\n]}\n";
}

TEST(GoogleBenchmark, ConvertsUnitsAndTakesRepetitionsOverAggregates) {
  const Imported imported = import_checked(benchmarks(R"(
{"name": "a", "real_time": 1500, "cpu_time": 1, "time_unit": "us"},
{"name": "b_mean", "run_name": "b_mean", "run_type": "iteration", "real_time": 2, "time_unit": "s"},
{"name": "a", "real_time": 2e6, "time_unit": "ns", "rate": -Infinity},
{"name": "a_mean", "real_time": 1.75, "time_unit": "ms"},
{"name": "c_mean", "run_name": "c", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 5, "time_unit": "ms"},
{"name": "c_median", "run_name": "c", "run_type": "aggregate", "aggregate_name": "median", "real_time": 4, "time_unit": "ms"},
{"name": "c_cv", "run_name": "c", "run_type": "aggregate", "aggregate_name": "cv", "real_time": NaN},
{"name": "d_BigO", "run_name": "d", "run_type": "aggregate", "aggregate_name": "BigO", "real_coefficient": 1})"));
  EXPECT_THAT(imported.warnings, IsEmpty());
  EXPECT_TRUE(imported.results == (std::vector<Result>{{{.time_ms = {1.5, 2}}, "bench:a"},
                                                       {{.time_ms = {2000}}, "bench:b_mean"},
                                                       {{.time_ms = {4}}, "bench:c"}}));
  EXPECT_EQ(imported.suite, "gemm_bench");
  EXPECT_EQ(imported.environment, (StringMap{{"host", "ci"}}));
  EXPECT_EQ(format_timestamp(imported.build_date.value()), "2026-09-10T02:00:00Z");
}

TEST(GoogleBenchmark, AnOldNameMayEndLikeAnAggregates) {
  const Imported imported = import_checked(R"({"context": {"date": "2026-03-02 02:00:00 PM"}, "benchmarks": [
{"name": "reduce", "real_time": 1e6}, {"name": "reduce_mean", "real_time": 2e6},
{"name": "a_mean", "real_time": 3e6}, {"name": "a_stddev", "real_time": 0},
{"name": "row_median", "real_time": 4e6}]})");
  EXPECT_TRUE(imported.results == (std::vector<Result>{{{.time_ms = {1}}, "bench:reduce"},
                                                       {{.time_ms = {2}}, "bench:reduce_mean"},
                                                       {{.time_ms = {3}}, "bench:a"},
                                                       {{.time_ms = {4}}, "bench:row_median"}}));
  EXPECT_EQ(format_timestamp(imported.build_date.value()), "2026-03-02T14:00:00Z");
}

TEST(GoogleBenchmark, ErrorsAndSkipsAreResultsAndBadEntriesWarnings) {
  const Imported imported = import_checked(
      "Running ./bench\n" +
      benchmarks(
          R"({"name": "a", "error_occurred": true, "error_message": "\u001b[31mNaN\nfound", "real_time": 0},
{"name": "b", "skipped": true, "skip_message": "no GPU"},
{"name": "c", "real_time": 0},
{"name": "d", "real_time": 1, "time_unit": "min"})") +
      "Job succeeded\n");
  EXPECT_TRUE(imported.results ==
              (std::vector<Result>{{{.status = Status::error, .detail = "NaN found"}, "bench:a"},
                                   {{.status = Status::unsupported, .detail = "no GPU"}, "bench:b"}}));
  EXPECT_THAT(imported.warnings,
              ElementsAre(HasSubstr("f:1: skipped a line outside the JSON"),
                          HasSubstr("f:6: skipped an entry, as its real_time is not above 0"),
                          HasSubstr("f:7: skipped an entry, as its time_unit")));
}

TEST(Import, NamesWhatItCannotRead) {
  const std::pair<std::string, const char*> faults[] = {
      {"\n# nothing\n", "f: is empty"},
      {"hello", "f: is not MIOpenDriver output"},
      {R"({"format": 1, "results": [{"problem": "bench:a"}]})", "already a run document"},
      {benchmarks("{\"name\": \"a\",\n\"real_time\" 1}"), "f:4: is not valid JSON"},
      {benchmarks(std::string(1000, '[')), "nested too deeply"},
      {benchmarks(""), "f: holds no result"},
      {std::string("\x7F"
                   "ELF\0\0",
                   6),
       "f: is not text"},
      {"SQLite format 3", "SQLite"},
      {"BZh91AY&SY", "f: the bzip2 data is cut short"},
      {"\x1F\x8Bnot gzip at all", "f: the gzip data is damaged"}};
  for (const auto& fault : faults)
    EXPECT_THAT([&] { import_content(fault.first, "f"); }, refuses(fault.second));
  EXPECT_THAT([] { import_content(kForward + kValue, "f", ImportFormat::miopen_driver); }, refuses("f:1: "));
  EXPECT_THAT([] { import_file("absent.log"); }, refuses("absent.log: No such file"));
}

}  // namespace
}  // namespace convwatch::agent
