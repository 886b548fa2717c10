#include <gtest/gtest.h>

#include <map>

#include "agent/fuzz/generator.h"
#include "agent/fuzz/shrink.h"
#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"
#include "protocol/ops/rnn/problem.h"

namespace convwatch::agent {
namespace {

FuzzSpace space(double max_flops, std::int64_t max_bytes,
                std::vector<FuzzOperation> operations = {FuzzOperation::rnn}) {
  return {1,
          {Direction::fwd, Direction::dgrad, Direction::wgrad},
          {DataType::fp16, DataType::fp32, DataType::bf16},
          max_flops,
          max_bytes,
          std::move(operations)};
}

TEST(RnnGenerator, KeepsTheLimitsAndReachesEveryKind) {
  for (const FuzzSpace& limits : {space(1e4, 1 << 14), space(5e11, 16LL << 30)}) {
    std::map<std::string, int> seen;
    for (int number = 1; number <= 300; ++number) {
      const RnnProblem p = parse_rnn_key(draw_case(limits, number).problem);
      ASSERT_LE(p.flops(), limits.max_flops);
      ASSERT_LE(p.largest_tensor_bytes(), limits.max_bytes);
      for (const std::string_view name : {name_of(p.cell), name_of(p.direction), name_of(p.lengths.rule)})
        ++seen[std::string(name)];
      seen["stacked both ways"] += p.layers > 1 && p.bidirectional;
      seen["no bias"] += !p.bias;
      seen["one step"] += p.steps == 1;
    }
    EXPECT_EQ(seen.size(), 4U + 3 + 4 + 3);
    for (const auto& [what, count] : seen) EXPECT_GE(count, 10) << what;
  }
  EXPECT_THROW(draw_case(space(1, 1), 1), InputError);
}

TEST(RnnGenerator, AMixedRunHasTheCasesOfEachOperationsOwn) {
  using enum FuzzOperation;
  int recurrent = 0;
  for (int number = 1; number <= 100; ++number) {
    const FuzzCase mixed = draw_case(space(2e8, 1 << 28, {conv, rnn}), number);
    const bool is_rnn = operation_of(mixed.problem) == "rnn";
    recurrent += is_rnn;
    ASSERT_EQ(mixed, draw_case(space(2e8, 1 << 28, {is_rnn ? rnn : conv}), number));
  }
  EXPECT_NEAR(recurrent, 50, 15);
}

TEST(RnnGenerator, EachCaseReadsBackFromItsDriverCommand) {
  for (int number = 1; number <= 500; ++number) {
    const std::string key = draw_case(space(5e11, 16LL << 30), number).problem;
    const DriverCommand command = parse_driver_command(driver_command_of(key)).value();
    ASSERT_EQ(command.problems, std::vector{key});
    ASSERT_TRUE(command.notes.empty() && command.variant.empty()) << key;
  }
}

const std::string kLarge = "rnn-wgrad-fp16-lstm-n200-t150-i96-h320-l3-d2-b1-skewed20s7";

TEST(RnnShrink, KeepsOnlyWhatTheFailureNeeds) {
  int trials = 0;
  const auto shrunk = [&](const std::function<bool(const RnnProblem&)>& fails) {
    return shrink_rnn(kLarge, [&](const std::string& key) {
      ++trials;
      return fails(parse_rnn_key(key)) ? Trial::fails : Trial::does_not_fail;
    });
  };
  EXPECT_EQ(shrunk([](const RnnProblem& p) { return p.lengths_vary() && p.bias; }),
            "rnn-wgrad-fp16-lstm-n2-t2-i1-h1-l1-d1-b1-listed2_1");
  EXPECT_EQ(shrunk([](const RnnProblem& p) { return p.steps >= 32 && p.layers > 1; }),
            "rnn-wgrad-fp16-lstm-n1-t32-i1-h1-l2-d1-b0");
  EXPECT_EQ(shrunk([](const RnnProblem& p) { return p.batch > 70 && p.hidden % 8 == 0 && p.bidirectional; }),
            "rnn-wgrad-fp16-lstm-n71-t1-i1-h8-l1-d2-b0");
  EXPECT_LT(trials, 300);
}

}  // namespace
}  // namespace convwatch::agent
