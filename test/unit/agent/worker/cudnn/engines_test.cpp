#include <gmock/gmock.h>

#include "agent/worker/library/cudnn/conv_engines.h"

namespace convwatch::agent::cudnn {
namespace {

TEST(CudnnEngines, StrictFp32ShunsTensorCoresAndTf32DoesNot) {
  EXPECT_FALSE(computes_in(DataType::fp32, {Note::winograd, Note::tensor_core}));
  EXPECT_TRUE(computes_in(DataType::fp32, {Note::winograd}));
  EXPECT_TRUE(computes_in(DataType::tf32, {Note::tensor_core}));
  EXPECT_TRUE(computes_in(DataType::fp16, {Note::tensor_core}));
}

TEST(CudnnEngines, NoTypeAcceptsNarrowedInputs) {
  EXPECT_FALSE(computes_in(DataType::tf32, {Note::down_converts_inputs}));
  EXPECT_FALSE(computes_in(DataType::bf16, {Note::down_converts_inputs}));
}

TEST(CudnnEngines, TheWinogradEngineWithoutANoteIsKnownByItsIndex) {
  const ConvProblem fwd{.filter = {1, 5, 5}};
  const ConvProblem wgrad{.direction = Direction::wgrad, .filter = {1, 5, 5}};
  EXPECT_EQ(arithmetic_of(wgrad, "17", {}), Arithmetic::winograd_13x13);
  EXPECT_EQ(arithmetic_of({.direction = Direction::wgrad, .filter = {1, 3, 3}}, "17", {}),
            Arithmetic::transformed);
  EXPECT_EQ(arithmetic_of(fwd, "17", {}), Arithmetic::direct);
  EXPECT_EQ(arithmetic_of(fwd, "6", {Note::winograd}), Arithmetic::transformed);
  EXPECT_EQ(arithmetic_of(wgrad, "18", {Note::fft}), Arithmetic::transformed);
  EXPECT_EQ(arithmetic_of(wgrad, "65", {Note::tensor_core}), Arithmetic::direct);
}

TEST(CudnnEngines, KnobsAreNamedInAFixedOrderAndUnknownOnesByNumber) {
  EXPECT_EQ(describe_knobs({{Knob{14}, 2}, {Knob{99}, -1}, {Knob{2}, 3}, {Knob{43}, 1}}),
            "tile_size=3 stages=2 swap_ab=1 k99=-1");
  EXPECT_EQ(describe_knobs({}), "");
}

TEST(CudnnApi, NamesALibraryThatIsMissingOrIsNotCudnn) {
  using testing::HasSubstr;
  using testing::ThrowsMessage;
  EXPECT_THAT([] { Api("/no/such/libcudnn.so"); },
              ThrowsMessage<CannotRun>(HasSubstr("/no/such/libcudnn.so")));
  EXPECT_THAT([] { Api(OTHER_LIBRARY); },
              ThrowsMessage<CannotRun>(HasSubstr("has no function cudnnGetVersion")));
}

}  // namespace
}  // namespace convwatch::agent::cudnn
