#include <gmock/gmock.h>
#include <sys/socket.h>

#include "agent/runner/environment.h"
#include "agent/runner/process.h"
#include "agent/runner/selection.h"

namespace convwatch::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Frames, ArriveWholeHoweverTheBytesAreSplit) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const Descriptor near(ends[0]), far(ends[1]);
  const Frame frame{"", std::string("a\0\n\xff", 4), "last"};
  ASSERT_TRUE(send_frame(near.get(), frame));
  std::string bytes(100, 0);
  bytes.resize(recv(far.get(), bytes.data(), bytes.size(), 0));

  FrameReader reader;
  for (const char byte : bytes) {
    ASSERT_FALSE(reader.next());
    ASSERT_EQ(send(near.get(), &byte, 1, 0), 1);
    ASSERT_TRUE(reader.receive(far.get()));
  }
  EXPECT_EQ(reader.next(), frame);

  ASSERT_EQ(send(near.get(), "text", 4, 0), 4);
  ASSERT_TRUE(reader.receive(far.get()));
  EXPECT_THROW(reader.next(), std::runtime_error);
}

TEST(Environment, RecordsWhatSteersALibraryAndNothingLikeASecret) {
  EXPECT_TRUE(is_recorded_variable("MIOPEN_FIND_MODE", "1"));
  EXPECT_TRUE(is_recorded_variable("CUDA_VISIBLE_DEVICES", "0,1"));
  EXPECT_FALSE(is_recorded_variable("HOME", "/root"));
  EXPECT_FALSE(is_recorded_variable("CONVWATCH_TOKEN", "x"));
  EXPECT_FALSE(is_recorded_variable("MIOPEN_CI_Token", "x"));
  EXPECT_FALSE(is_recorded_variable("MIOPEN_DB", "postgres://ci:hunter2@db"));
  EXPECT_FALSE(is_recorded_variable("MIOPEN_DB", "host=db password=hunter2"));
  EXPECT_FALSE(is_recorded_variable("MIOPEN_DB", "ci:hunter2@db"));
  EXPECT_FALSE(is_recorded_variable("MIOPEN_DBPASS", "hunter2"));
  EXPECT_FALSE(is_recorded_variable("MIOPEN_BYPASS_PASSWORD", "hunter2"));
  EXPECT_FALSE(is_recorded_variable("HIP_CI", "xyz_0a1B2c3D4e5F6g7H8i9J0k"));
}

TEST(Environment, KeepsSettingsThatOnlyResembleASecret) {
  EXPECT_TRUE(is_recorded_variable("OMP_WAIT_POLICY", "passive"));
  EXPECT_TRUE(is_recorded_variable("MIOPEN_DEBUG_AMD_WINOGRAD_MPASS_F3X2", "0"));
  EXPECT_TRUE(
      is_recorded_variable("MIOPEN_DEBUG_FIND_ONLY_SOLVER", "ConvAsmImplicitGemmGTCDynamicWrwXdlopsNHWC"));
  EXPECT_TRUE(is_recorded_variable("MIOPEN_DEBUG_FIND_ONLY_SOLVER", "ConvHipImplicitGemm3DGroupWrwXdlops"));
  EXPECT_TRUE(is_recorded_variable("ROCR_VISIBLE_DEVICES", "GPU-85a1c3e5f7092b4d"));
  EXPECT_TRUE(
      is_recorded_variable("LD_LIBRARY_PATH", "/spack/miopen-3.5-q7kx2m4p9zr8w3n6v5t1y0u2i4o6a8sd/lib"));
}

// Answers as a worker would whose solvers take the milliseconds in their config.
class Selecting : public testing::Test {
 protected:
  Result select(Selection selection = Selection::heuristic) {
    const AskWorker ask = [&](const Request& request) -> Reply {
      asked.push_back(std::string(name_of(request.action)) + " " + request.solver.id);
      if (request.action == Action::list_ranked) return Listed{ranked};
      if (request.action == Action::list_all) return search_fails ? Reply(*search_fails) : Listed{all};
      if (request.solver.id == interrupted_at) throw Interrupted{};
      Result result;
      result.solver = request.solver;
      result.time_ms = {std::stod(request.solver.config)};
      return Measured{result};
    };
    return select_and_measure(ask, "conv-wgrad-fp32-nchw-n1-c1-i1x1-k1-f1x1-p0x0-s1x1-d1x1-g1", selection,
                              options);
  }

  std::vector<Offer> ranked{
      {{"110", "Asm", "5"}, "OldAsm"}, {{"110", "Asm", "4"}, "OldAsm"}, {{"101", "Gemm", "9"}}};
  std::vector<Offer> all{{{"101", "Gemm", "9"}}, {{"110", "Asm", "6"}, "OldAsm"}, {{"87", "Naive", "90"}}};
  JobOptions options;
  std::optional<Failed> search_fails;
  std::string interrupted_at = "none";
  std::vector<std::string> asked;
};

TEST_F(Selecting, TheHeuristicTakesTheFirstAndAsksNoMore) {
  EXPECT_EQ(select().solver.config, "5");
  EXPECT_THAT(asked, ElementsAre("list_ranked ", "measure 110"));
}

TEST_F(Selecting, AFindTimesEachRankedConfiguration) {
  EXPECT_EQ(select(Selection::find).solver.config, "4");
}

TEST_F(Selecting, ASolverIsDeniedByIdOrEitherNameAndForOneDirection) {
  for (const char* glob : {"110", "As*", "OldAsm", "wgrad/11?"}) {
    options.denied_solvers = {glob};
    EXPECT_EQ(select().solver.id, "101") << glob;
  }
  options.denied_solvers = {"fwd/110"};
  EXPECT_EQ(select().solver.id, "110");
  options.denied_solvers = {"1*"};
  EXPECT_EQ(select().solver.id, "87");
  options.denied_solvers = {"*"};
  EXPECT_THAT(select().detail, HasSubstr("every solver is denied"));
}

TEST_F(Selecting, AForcedSolverIsNeverReplacedByAnother) {
  options.solver = "Naive";
  EXPECT_EQ(select(Selection::find).solver.id, "87");
  options.solver = "156";
  const Result result = select();
  EXPECT_EQ(result.status, Status::unsupported);
  EXPECT_EQ(result.detail, "solver '156' does not apply; the library offers 101, 110, 87");
}

TEST_F(Selecting, AFailedSearchForCandidatesFailsTheResult) {
  options.all_solvers = true;
  for (const Status status : {Status::crashed, Status::timeout, Status::out_of_memory, Status::unsupported}) {
    search_fails = Failed{status, "Find gave up"};
    const Result result = select();
    EXPECT_EQ(result.status, Status::error);
    EXPECT_EQ(result.solver.id, "110");
    EXPECT_EQ(result.detail, "the search for the other solvers failed: Find gave up");
    EXPECT_EQ(result.conditions, StringMap{});
  }
}

TEST_F(Selecting, CandidatesAreTheOtherSolversOnceEachOrNoneIfInterrupted) {
  options.all_solvers = true;
  EXPECT_EQ(select().candidates.size(), 2);
  interrupted_at = "87";
  const Result result = select();
  EXPECT_EQ(result.solver.id, "110");
  EXPECT_TRUE(result.candidates.empty());
}

}  // namespace
}  // namespace convwatch::agent
