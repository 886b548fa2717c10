#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "protocol/ops/conv/problem.h"
#include "protocol/ops/facts.h"
#include "workloads/suite.h"

namespace convwatch {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;

constexpr std::int64_t k2To31 = std::int64_t{1} << 31;

ConvProblem layer(const char* suite, const char* name) {
  return parse_conv_key(load_suite(suite, {.layer_globs = {name}}).layers.front().problem);
}

TEST(BuiltInSuites, LoadCleanlyAndNameEachLayerOnce) {
  ASSERT_THAT(built_in_suites(), SizeIs(14));
  for (const BuiltInSuite& built_in : built_in_suites()) {
    const Suite suite = load_suite(built_in.name);
    EXPECT_THAT(suite.warnings, IsEmpty());
    EXPECT_NE(built_in.description, "");
    std::set<std::pair<std::string, std::optional<Direction>>> names;
    for (const Layer& one : suite.layers) names.emplace(one.name, facts_of(one.problem).direction);
    EXPECT_EQ(names.size(), suite.layers.size()) << built_in.name;
  }
}

// torchvision publishes each model's parameters and billions of multiply-adds. Every convolution is followed
// by a batch norm with two parameters a channel, and the model ends in one linear layer.
TEST(BuiltInSuites, AddUpToTorchvisionsModels) {
  struct Model {
    const char* name;
    std::int64_t features, classes, parameters;
    double giga_ops;
  };
  for (const Model& model :
       {Model{"resnet18", 512, 1000, 11'689'512, 1.814}, Model{"resnet34", 512, 1000, 21'797'672, 3.664},
        Model{"resnet50", 2048, 1000, 25'557'032, 4.089}, Model{"resnet101", 2048, 1000, 44'549'160, 7.801},
        Model{"resnet152", 2048, 1000, 60'192'808, 11.514}, Model{"resnext50", 2048, 1000, 25'028'904, 4.230},
        Model{"mobilenetv2", 1280, 1000, 3'504'872, 0.301},
        Model{"resnet18-3d", 512, 400, 33'371'472, 40.697}}) {
    std::int64_t parameters = (model.features + 1) * model.classes;
    auto ops = static_cast<double>(model.features * model.classes);
    for (const Layer& one : load_suite(model.name, {.batch = 1, .directions = {Direction::fwd}}).layers) {
      parameters +=
          one.count * (parse_conv_key(one.problem).w_elements() + 2 * parse_conv_key(one.problem).k);
      ops += static_cast<double>(one.count) * parse_conv_key(one.problem).flops() / 2;
    }
    EXPECT_EQ(parameters, model.parameters) << model.name;
    EXPECT_NEAR(ops / 1e9, model.giga_ops, 0.0005) << model.name;
  }
}

TEST(BuiltInSuites, ResNet50Has23LayersUsed53Times) {
  const Suite suite = load_suite("resnet50", {.batch = 1024});
  EXPECT_EQ(suite.name, "resnet50-fp32-nchw-n1024");
  EXPECT_FALSE(suite.partial);
  ASSERT_THAT(suite.layers, SizeIs(3 * 23));
  std::int64_t uses = 0;
  for (const Layer& one : suite.layers) uses += one.count;
  EXPECT_EQ(uses, 3 * 53);
  EXPECT_EQ(suite.layers[2].name, "conv1");
  EXPECT_EQ(suite.layers[2].problem, "conv-wgrad-fp32-nchw-n1024-c3-i224x224-k64-f7x7-p3x3-s2x2-d1x1-g1");
}

TEST(BuiltInSuites, LargeTensorsLieOnBothSidesOfEachLimit) {
  EXPECT_LT(layer("large-tensor", "bytes-below").largest_tensor_bytes(), k2To31);
  EXPECT_GT(layer("large-tensor", "bytes-above").largest_tensor_bytes(), k2To31);
  EXPECT_LT(layer("large-tensor", "elements-below").x_elements(), k2To31);
  EXPECT_GT(layer("large-tensor", "elements-above").x_elements(), k2To31);
  EXPECT_GT(layer("large-tensor", "weights-elements").w_elements(), k2To31);
  EXPECT_GT(layer("large-tensor", "weights-bytes").largest_tensor_bytes(), k2To31);
  EXPECT_LT(layer("large-tensor", "wrap-c248").largest_tensor_bytes(), k2To31);
  EXPECT_EQ(to_key(layer("deep-reduction", "volume-bf16")),
            "conv-wgrad-bf16-ndhwc-n8-c16-i16x16x16-k1-f1x1x1-p0x0x0-s1x1x1-d1x1x1-g1");
}

TEST(SuiteOptions, ReplaceValuesAndKeepEachLayersRank) {
  const Suite suite = load_suite("smoke", {.batch = 3, .dtype = DataType::bf16, .layout = Layout::nhwc});
  EXPECT_EQ(suite.name, "smoke-bf16-nhwc-n3");
  EXPECT_EQ(parse_conv_key(suite.layers.front().problem).layout, Layout::nhwc);
  EXPECT_EQ(parse_conv_key(suite.layers.back().problem).layout, Layout::ndhwc);
  EXPECT_EQ(load_suite("resnet18-3d").name, "resnet18-3d-fp32-ncdhw-n8");
  EXPECT_EQ(load_suite("large-tensor").name, "large-tensor-nhwc");
}

TEST(SuiteOptions, FiltersMakeAPartialRunOfTheSameSuite) {
  const Suite suite =
      load_suite("resnet50", {.directions = {Direction::wgrad}, .layer_globs = {"conv*", "layer4.1.*"}});
  EXPECT_EQ(suite.name, "resnet50-fp32-nchw-n32");
  EXPECT_TRUE(suite.partial);
  EXPECT_THAT(suite.layers, SizeIs(3));
  EXPECT_THAT(load_suite("resnet50", {.layer_globs = {"*-f3x3-*"}}).layers, SizeIs(3 * 7));
  EXPECT_FALSE(load_suite("resnet50", {.layer_globs = {"*"}}).partial);
}

TEST(SuiteOptions, AKeyIsASuite) {
  const std::string shape = "-fp32-nchw-n2-c8-i9x9-k4-f3x3-p0x0-s1x1-d1x1-g1";
  const Suite suite = load_suite("conv-fwd" + shape);
  ASSERT_THAT(suite.layers, SizeIs(1));
  EXPECT_EQ(suite.name, "conv-fwd" + shape);
  EXPECT_FALSE(suite.partial);
  EXPECT_EQ(load_suite("conv-fwd" + shape, {.directions = {Direction::wgrad}}).layers.at(0).problem,
            "conv-wgrad" + shape);
}

TEST(SuiteOptions, MistakesAreNamed) {
  const auto says = [](const char* text) { return ThrowsMessage<InputError>(HasSubstr(text)); };
  EXPECT_THAT([] { load_suite("resnet51"); }, says("resnet50"));
  EXPECT_THAT([] { load_suite("conv-fwd-fp33"); }, says("'fp33' is not one of"));
  EXPECT_THAT([] { load_suite("smoke", {.batch = 0}); }, says("batch is 0"));
  EXPECT_THAT([] { load_suite("smoke", {.layer_globs = {"conv1", "cnov2"}}); }, says("'cnov2' matches no"));
  EXPECT_THAT([] { load_suite("large-tensor", {.directions = {Direction::fwd}, .layer_globs = {"wrap-*"}}); },
              says("leaves no layer"));
}

}  // namespace
}  // namespace convwatch
