#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "protocol/fields/outputs.h"
#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"
#include "protocol/ops/rnn/problem.h"

namespace convwatch {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kTiny = "rnn-wgrad-fp32-lstm-n6-t10-i3-h4-l2-d2-b1";

TEST(RnnProblem, ListsItsLengths) {
  const std::string key = kTiny + "-listed10_7_4x3_1";
  const RnnProblem p = parse_rnn_key(key);
  EXPECT_THAT(p.sequence_lengths(), ElementsAre(10, 7, 4, 4, 4, 1));
  EXPECT_THAT(p.step_batches(), ElementsAre(6, 5, 5, 5, 2, 2, 2, 1, 1, 1));
  const ProblemFacts facts = facts_of(key);
  EXPECT_EQ(facts.label, "bi-LSTM ×2 · 3→4 · 1–10 steps");
  EXPECT_EQ(facts.flops, 2 * 30 * 2 * 16 * (3 + 4 + 8 + 4));
  EXPECT_THAT(traits_of(key), Contains(Field(&Trait::phrase, "sequences of varying length")));
  EXPECT_EQ(vary(key, {.batch = 12}), "rnn-wgrad-fp32-lstm-n12-t10-i3-h4-l2-d2-b1-listed10x2_7x2_4x6_1x2");
  EXPECT_EQ(vary(key, {.batch = 1}), "rnn-wgrad-fp32-lstm-n1-t10-i3-h4-l2-d2-b1");
}

TEST(RnnProblem, ASeedAlwaysMeansTheSameLengths) {
  EXPECT_THAT(parse_rnn_key(kTiny + "-uniform2s7").sequence_lengths(), ElementsAre(10, 10, 7, 6, 4, 2));
  EXPECT_THAT(parse_rnn_key(kTiny + "-skewed2s7").sequence_lengths(), ElementsAre(10, 7, 4, 3, 3, 2));
}

TEST(RnnProblem, RandomOnesReadBackAndCountTheirRowsAlike) {
  std::mt19937 random(1);
  const auto draw = [&](int most) { return static_cast<std::int64_t>(1 + random() % most); };
  for (int i = 0; i < 500; ++i) {
    RnnProblem p{.cell = static_cast<RnnCell>(i % 4), .batch = draw(40), .steps = draw(30)};
    draw_lengths(p, i % 3 == 0 ? LengthRule::skewed : LengthRule::uniform, draw(30), i);
    const auto lengths = p.sequence_lengths();
    if (i % 5 == 0) list_lengths(p, lengths);
    ASSERT_EQ(parse_rnn_key(to_key(p)), p);
    const auto batches = p.step_batches();
    EXPECT_EQ(std::reduce(lengths.begin(), lengths.end()), p.rows());
    EXPECT_EQ(std::reduce(batches.begin(), batches.end()), p.rows());
    EXPECT_EQ(lengths.front(), p.steps);
    EXPECT_EQ(lengths.back() < p.steps, p.lengths_vary());
  }
}

TEST(RnnProblem, AKeyThatItCannotReadIsStoredAsItIsButNotRun) {
  for (const auto& [key, cause] : std::vector<std::pair<std::string, std::string>>{
           {"rnn-fwd-lstm-h8-l3,5", "type: 'lstm' is not one of"},
           {"rnn-fwd-int8-lstm-n6-t10-i3-h4-l2-d2-b1", "int8"},
           {"rnn-fwd-fp32-gru-n0-t10-i3-h4-l2-d2-b1", "batch is 0"},
           {"rnn-fwd-fp32-gru-n1-t10-i3-h4-l2-d3-b1", "-d2-b1"},
           {kTiny + "-listed10_7", "2 lengths are listed for a batch of 6"},
           {kTiny + "-listed10x99999999999", "not those of a batch of 6"},
           {kTiny + "-listed7_10x5", "longest first"},
           {kTiny + "-listed9_1x5", "the longest sequence has 9 steps"},
           {kTiny + "-listed10_0x5", "at least 1"},
           {kTiny + "-uniform10s1", "at most 9"},
           {kTiny + "-uniform3", "seed"},
           {kTiny + "-equal", "must be written " + kTiny}}) {
    EXPECT_THAT([&key = key] { vary(key, {}); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    check_problem_key(key);
    const ProblemFacts facts = facts_of(key);
    EXPECT_FALSE(facts.known);
    EXPECT_EQ(facts.label, key);
    EXPECT_TRUE(facts.direction);
    EXPECT_TRUE(traits_of(key).empty());
    EXPECT_EQ(driver_command_of(key), "");
  }
}

TEST(Outputs, ReadBackAndCountAsAbsentIfMalformed) {
  const std::vector<OutputReport> outputs{
      {"y", 1e-7}, {"db", 0.3, Status::wrong, 0.7}, {"dx", INFINITY, Status::wrong}};
  Result result;
  set_outputs(result, outputs);
  EXPECT_EQ(outputs_of(result), outputs);
  for (const char* json : {"3", "[3]", "{}", R"([{"name":"y","error":"1","status":"ok"}])"}) {
    result.unknown = {{"outputs", json}};
    EXPECT_TRUE(outputs_of(result).empty()) << json;
  }
}

}  // namespace
}  // namespace convwatch
