#include "agent/worker/ops/rnn/reference.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "agent/worker/device/host/host_device.h"
#include "agent/worker/ops/rnn/host/host_machine.h"
#include "agent/worker/ops/rnn/tensors.h"
#include "agent/worker/ops/rnn/tolerance.h"

namespace convwatch::agent::rnn {
namespace {

using Tensors = std::map<std::string, std::vector<double>>;

Tensors inputs_of(RnnProblem problem, std::uint64_t seed) {
  problem.direction = Direction::wgrad;
  Tensors inputs;
  for (const Operand& operand : rnn_operands(problem)) {
    if (operand.role != Role::input) continue;
    const Fill fill = fill_of(problem, operand.name, seed);
    for (std::int64_t i = 0; i < operand.elements; ++i) inputs[operand.name].push_back(fill.value(i));
  }
  return inputs;
}

Tensors outputs_of(RnnProblem problem, Direction direction, const Tensors& inputs) {
  static const auto device = open_host_device({});
  problem.direction = direction;
  const auto supply = [&](const std::string& name, const Matrix& to, std::int64_t elements) {
    for (std::int64_t i = 0; i < elements; ++i) to.set(0, i, {inputs.at(name).at(i)});
  };
  const Reference reference = compute_reference(problem, supply, *device, *make_host_machine());
  Tensors outputs;
  for (const Operand& operand : rnn_operands(problem)) {
    if (!operand.is_checked()) continue;
    const double* values = reference.outputs.at(operand.name).values;
    outputs[operand.name].assign(values, values + operand.elements);
  }
  return outputs;
}

// The function whose gradients the backward passes compute.
double loss(const RnnProblem& problem, const Tensors& inputs) {
  double sum = 0;
  for (const auto& [name, values] : outputs_of(problem, Direction::fwd, inputs))
    sum = std::inner_product(values.begin(), values.end(), inputs.at("d" + name).begin(), sum);
  return sum;
}

class RnnReference : public testing::TestWithParam<const char*> {};

TEST_P(RnnReference, EveryGradientAgreesWithFiniteDifferences) {
  constexpr double kStep = 1e-6;
  const RnnProblem problem = parse_rnn_key(std::string("rnn-fwd-fp32-") + GetParam());
  Tensors inputs = inputs_of(problem, 1);
  Tensors gradients = outputs_of(problem, Direction::dgrad, inputs);
  gradients.merge(outputs_of(problem, Direction::wgrad, inputs));
  for (auto& [name, values] : inputs) {
    if (name.starts_with('d')) continue;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double value = values[i];
      values[i] = value + kStep;
      const double above = loss(problem, inputs);
      values[i] = value - kStep;
      const double below = loss(problem, inputs);
      values[i] = value;
      ASSERT_NEAR(gradients.at("d" + name).at(i), (above - below) / (2 * kStep), 1e-7) << name << " " << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Cells, RnnReference,
                         testing::Values("lstm-n4-t5-i2-h3-l2-d2-b1-listed5_3x2_1",
                                         "lstm-n2-t3-i3-h2-l5-d1-b0", "gru-n4-t5-i2-h3-l2-d2-b1-uniform1s3",
                                         "gru-n1-t1-i1-h1-l1-d1-b0", "tanh-n3-t4-i4-h2-l4-d2-b1-skewed1s1",
                                         "relu-n3-t4-i2-h5-l2-d2-b1-listed4_2_1"));

TEST(HostMachine, SumsValuesAndVariancesAcrossItsTiles) {
  constexpr std::int64_t kRows = 67;
  constexpr std::int64_t kColumns = 131;
  constexpr std::int64_t kDepth = 140;
  constexpr std::size_t kRoom = kColumns * kDepth;
  std::mt19937 random(1);
  std::vector<double> values(3 * kRoom);
  std::vector<float> variances(3 * kRoom);
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  for (float& variance : variances) variance = std::uniform_real_distribution(0.0F, 1.0F)(random);
  const auto matrix = [&](std::size_t nth, std::int64_t columns) {
    return Matrix{&values[nth * kRoom], &variances[nth * kRoom], columns};
  };
  const Product p{
      kRows, kColumns, kDepth, matrix(0, kRows).transposed(), matrix(1, kColumns), matrix(2, kColumns)};
  make_host_machine()->run(p);
  for (std::int64_t i = 0; i < kRows * kColumns; ++i) {
    Noisy sum;
    for (std::int64_t k = 0; k < kDepth; ++k) {
      const Noisy a = p.a.get(i / kColumns, k);
      const Noisy b = p.b.get(k, i % kColumns);
      sum = sum + Noisy{a.value * b.value, a.variance * squared(b.value) + squared(a.value) * b.variance};
    }
    ASSERT_NEAR(p.c.get(0, i).value, sum.value, 1e-12) << i;
    ASSERT_NEAR(p.c.get(0, i).variance, sum.variance, 1e-3) << i;
  }
}

}  // namespace
}  // namespace convwatch::agent::rnn
