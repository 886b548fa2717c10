#include "test/doubles/faulty/rnn_solver.h"

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <span>
#include <utility>

#include "agent/worker/ops/rnn/tensors.h"
#include "agent/worker/verify/check.h"

namespace convwatch::test {
namespace {

using namespace agent;
using Vector = std::vector<float>;

enum class Fault {
  healthy,
  drops_bias_terms,
  overwrites_gradients,
  tf32_products,
  forgets_cell_state,
  reverses_padding
};

constexpr auto names_of(Fault) {
  return std::array{"healthy",       "drops_bias_terms",   "overwrites_gradients",
                    "tf32_products", "forgets_cell_state", "reverses_padding"};
}

// What one step of one sequence leaves for the later passes. The arrays hold the input's side, then the
// state's.
struct Kept {
  std::array<Vector, 2> inputs;
  std::array<Vector, 2> sums;
  std::array<Vector, 2> gradients;  // of the sums
  Vector gates;
  Vector earlier_c;
  Vector c;
};

// It owes nothing to the reference, which it therefore tests too.
class RnnPlan final : public Plan {
 public:
  RnnPlan(const RnnProblem& problem, Fault fault)
      : p_(problem),
        fault_(fault),
        format_(format_of(problem.dtype)),
        size_(problem.hidden),
        lengths_(problem.sequence_lengths()),
        first_rows_(problem.step_batches()) {
    std::exclusive_scan(first_rows_.begin(), first_rows_.end(), first_rows_.begin(), std::int64_t{0});
  }

  std::size_t workspace_bytes() const override { return 0; }
  bool is_repeatable() const override { return p_.direction != Direction::wgrad; }

  void prepare(const Operands& operands, void* /*workspace*/) override {
    parameters_.assign(p_.layers * p_.ways(), {});
    for (const RnnParameter& parameter : rnn_parameters(p_)) {
      const Operand& operand = operand_named(operands, parameter.name);
      Parameters& unit = parameters_[parameter.unit];
      (parameter.is_bias ? unit.biases : unit.weights)[parameter.recurrent ? 1 : 0] =
          read(operand.data, 0, operand.elements);
    }
    if (p_.direction != Direction::fwd) forward(rnn_tensors(operands));
    if (p_.direction == Direction::wgrad) backward(rnn_tensors(operands));
  }

  void launch(const Operands& operands, void* /*workspace*/) override {
    if (p_.direction == Direction::fwd) return forward(rnn_tensors(operands));
    if (p_.direction == Direction::dgrad) return backward(rnn_tensors(operands));
    for (const RnnParameter& parameter : rnn_parameters(p_))
      reduce(parameter, operand_named(operands, parameter.gradient_name()));
  }

 private:
  struct Parameters {
    std::array<Vector, 2> weights;
    std::array<Vector, 2> biases;
  };

  float rounded(float value) const {
    if (format_ == Format::fp16) return from_fp16(to_fp16(value));
    return format_ == Format::bf16 ? from_bf16(to_bf16(value)) : value;
  }

  // Matrix cores truncate.
  float factor(float value) const {
    return format_ == Format::tf32 || fault_ == Fault::tf32_products ? float_of(bits_of(value) & ~0x1fffU)
                                                                     : value;
  }

  float sigmoid(float x) const { return rounded(1 / rounded(1 + rounded(std::exp(-x)))); }
  float squash(float x) const { return rounded(std::tanh(x)); }
  float sigmoid_slope(float y) const { return rounded(y * rounded(1 - y)); }
  float squash_slope(float y) const { return rounded(1 - rounded(y * y)); }

  // Zeros for a tensor that the cell lacks.
  Vector read(const void* data, std::int64_t first, std::int64_t count) const {
    Vector values(count);
    for (std::int64_t i = 0; data != nullptr && i < count; ++i) values[i] = load(data, format_, first + i);
    return values;
  }

  void write(void* data, std::int64_t first, const Vector& values) const {
    for (std::int64_t i = 0; data != nullptr && i < std::ssize(values); ++i)
      store(data, format_, first + i, values[i]);
  }

  // The packed row of a sequence's nth step in a unit's own order.
  std::int64_t row_of(std::int64_t unit, std::int64_t sequence, std::int64_t nth) const {
    return first_rows_[unit % p_.ways() == 0 ? nth : lengths_[sequence] - 1 - nth] + sequence;
  }

  Vector multiply(const Parameters& unit, int side, const Vector& input) const {
    Vector sums(p_.gates() * size_);
    for (std::size_t k = 0; k < sums.size(); ++k) {
      for (std::size_t i = 0; i < input.size(); ++i)
        sums[k] += unit.weights[side][k * input.size() + i] * factor(input[i]);
      sums[k] = rounded(rounded(sums[k]) + (p_.bias ? unit.biases[side][k] : 0));
    }
    return sums;
  }

  void add_transposed(const Vector& weights, const Vector& gradients, std::span<float> to) const {
    for (std::size_t i = 0; i < to.size(); ++i) {
      float sum = 0;
      for (std::size_t k = 0; k < gradients.size(); ++k)
        sum += weights[k * to.size() + i] * factor(gradients[k]);
      to[i] = rounded(to[i] + sum);
    }
  }

  void advance(Kept& kept, std::int64_t j, float& h, float& c) const {
    const auto sum = [&](int gate) {
      return rounded(kept.sums[0][gate * size_ + j] + kept.sums[1][gate * size_ + j]);
    };
    const auto gate = [&](int index) -> float& { return kept.gates[index * size_ + j]; };
    if (p_.cell == RnnCell::lstm) {
      for (const int index : {0, 1, 3}) gate(index) = sigmoid(sum(index));
      gate(2) = squash(sum(2));
      c = rounded(rounded(gate(1) * c) + rounded(gate(0) * gate(2)));
      h = rounded(gate(3) * squash(c));
    } else if (p_.cell == RnnCell::gru) {
      for (const int index : {0, 1}) gate(index) = sigmoid(sum(index));
      gate(2) = squash(rounded(kept.sums[0][2 * size_ + j] + rounded(gate(0) * kept.sums[1][2 * size_ + j])));
      h = rounded(rounded(rounded(1 - gate(1)) * gate(2)) + rounded(gate(1) * h));
    } else {
      h = gate(0) = p_.cell == RnnCell::tanh ? squash(sum(0)) : std::max(sum(0), 0.0F);
    }
  }

  void retreat(Kept& kept, std::int64_t j, float& dh, float& dc) const {
    const auto gate = [&](int index) { return kept.gates[index * size_ + j]; };
    const auto set = [&](int index, float value) {
      for (Vector& side : kept.gradients) side[index * size_ + j] = rounded(value);
    };
    const float given = std::exchange(dh, 0);
    if (p_.cell == RnnCell::lstm) {
      const float squashed = squash(kept.c[j]);
      dc = rounded(dc + rounded(rounded(given * gate(3)) * squash_slope(squashed)));
      set(0, rounded(dc * gate(2)) * sigmoid_slope(gate(0)));
      set(1, rounded(dc * kept.earlier_c[j]) * sigmoid_slope(gate(1)));
      set(2, rounded(dc * gate(0)) * squash_slope(gate(2)));
      set(3, rounded(given * squashed) * sigmoid_slope(gate(3)));
      dc = rounded(dc * gate(1));
    } else if (p_.cell == RnnCell::gru) {
      const float candidate = rounded(rounded(given * rounded(1 - gate(1))) * squash_slope(gate(2)));
      set(0, rounded(candidate * kept.sums[1][2 * size_ + j]) * sigmoid_slope(gate(0)));
      set(1, rounded(given * rounded(kept.inputs[1][j] - gate(2))) * sigmoid_slope(gate(1)));
      set(2, candidate);
      kept.gradients[1][2 * size_ + j] = rounded(candidate * gate(0));
      dh = rounded(given * gate(1));
    } else {
      set(0, given * (p_.cell == RnnCell::tanh ? squash_slope(gate(0)) : static_cast<float>(gate(0) > 0)));
    }
  }

  void forward_sequence(const RnnTensors& t, std::int64_t unit, std::int64_t sequence, const Vector& in,
                        Vector& out) {
    const std::int64_t width = p_.input_of(unit / p_.ways());
    const std::int64_t state = (unit * p_.batch + sequence) * size_;
    const bool from_zeros =
        fault_ == Fault::reverses_padding && unit % p_.ways() == 1 && lengths_[sequence] < p_.steps;
    Vector h = read(from_zeros ? nullptr : t.hx, state, size_);
    Vector c = read(t.cx, state, size_);
    for (std::int64_t nth = 0; nth < lengths_[sequence]; ++nth) {
      const std::int64_t row = row_of(unit, sequence, nth);
      Kept& kept = kept_[unit][row];
      kept.inputs = {Vector(in.begin() + row * width, in.begin() + (row + 1) * width), h};
      for (const int side : {0, 1}) kept.sums[side] = multiply(parameters_[unit], side, kept.inputs[side]);
      kept.gates.resize(p_.gates() * size_);
      kept.earlier_c = c;
      for (std::int64_t j = 0; j < size_; ++j) advance(kept, j, h[j], c[j]);
      kept.c = c;
      std::ranges::copy(h, out.begin() + (row * p_.ways() + unit % p_.ways()) * size_);
    }
    write(t.hy, state, h);
    write(t.cy, state, c);
  }

  void backward_sequence(const RnnTensors& t, std::int64_t unit, std::int64_t sequence, const Vector& in,
                         Vector& out) {
    const std::int64_t width = p_.input_of(unit / p_.ways());
    const std::int64_t state = (unit * p_.batch + sequence) * size_;
    Vector dh = read(t.dhy, state, size_);
    Vector dc = read(fault_ == Fault::forgets_cell_state ? nullptr : t.dcy, state, size_);
    for (std::int64_t nth = lengths_[sequence] - 1; nth >= 0; --nth) {
      const std::int64_t row = row_of(unit, sequence, nth);
      Kept& kept = kept_[unit][row];
      kept.gradients.fill(Vector(p_.gates() * size_));
      for (std::int64_t j = 0; j < size_; ++j) {
        dh[j] = rounded(dh[j] + in[(row * p_.ways() + unit % p_.ways()) * size_ + j]);
        retreat(kept, j, dh[j], dc[j]);
      }
      add_transposed(parameters_[unit].weights[0], kept.gradients[0],
                     std::span(out).subspan(row * width, width));
      add_transposed(parameters_[unit].weights[1], kept.gradients[1], dh);
    }
    write(t.dhx, state, dh);
    write(t.dcx, state, dc);
  }

  void forward(const RnnTensors& t) {
    kept_.assign(parameters_.size(), std::vector<Kept>(p_.rows()));
    Vector data = read(t.x, 0, p_.rows() * p_.input);
    for (std::int64_t layer = 0; layer < p_.layers; ++layer) {
      Vector out(p_.rows() * p_.ways() * size_);
      for (std::int64_t i = 0; i < p_.ways() * p_.batch; ++i)
        forward_sequence(t, layer * p_.ways() + i / p_.batch, i % p_.batch, data, out);
      data = std::move(out);
    }
    write(t.y, 0, data);
  }

  void backward(const RnnTensors& t) {
    Vector data = read(t.dy, 0, p_.rows() * p_.ways() * size_);
    for (std::int64_t layer = p_.layers - 1; layer >= 0; --layer) {
      Vector out(p_.rows() * p_.input_of(layer));
      for (std::int64_t i = 0; i < p_.ways() * p_.batch; ++i)
        backward_sequence(t, layer * p_.ways() + i / p_.batch, i % p_.batch, data, out);
      data = std::move(out);
    }
    write(t.dx, 0, data);
  }

  // Each step's share is summed in fp32, and added to the gradient in its own type.
  void reduce(const RnnParameter& parameter, const Operand& gradient) const {
    const int side = parameter.recurrent ? 1 : 0;
    const bool drops = fault_ == Fault::drops_bias_terms && parameter.is_bias && p_.lengths_vary();
    const auto term = [&](std::int64_t row, std::int64_t k, std::int64_t column) {
      const Kept& kept = kept_[parameter.unit][row];
      if (parameter.is_bias) return drops && (3 * row + k) % 10 < 3 ? 0 : kept.gradients[side][k];
      return factor(kept.gradients[side][k]) * factor(kept.inputs[side][column]);
    };
    Vector sums = read(fault_ == Fault::overwrites_gradients ? nullptr : gradient.data, 0, gradient.elements);
    for (std::int64_t step = 0; step < p_.steps; ++step) {
      const std::int64_t end =
          step + 1 < p_.steps ? first_rows_[step + 1] : std::ssize(kept_[parameter.unit]);
      for (std::int64_t i = 0; i < gradient.elements; ++i) {
        float share = 0;
        for (std::int64_t row = first_rows_[step]; row < end; ++row)
          share += term(row, i / parameter.columns, i % parameter.columns);
        sums[i] = rounded(sums[i] + share);
      }
    }
    write(gradient.data, 0, sums);
  }

  RnnProblem p_;
  Fault fault_;
  Format format_;
  std::int64_t size_;  // hidden
  std::vector<std::int64_t> lengths_;
  std::vector<std::int64_t> first_rows_;  // of each step
  std::vector<Parameters> parameters_;    // by unit
  std::vector<std::vector<Kept>> kept_;   // by unit and row
};

class RnnSolvers final : public Solvers {
 public:
  explicit RnnSolvers(RnnProblem problem) : problem_(std::move(problem)) {}

  std::vector<Solver> ranked(const Operands& /*operands*/) override { return {{.id = "0"}}; }
  std::vector<Solver> all(const Operands& operands) override { return ranked(operands); }

  std::unique_ptr<Plan> plan(const Solver& /*solver*/) override {
    const char* name = std::getenv("FAULTY_RNN_FAULT");
    return std::make_unique<RnnPlan>(
        problem_, parse_enum<Fault>(name != nullptr ? name : "healthy", "FAULTY_RNN_FAULT"));
  }

 private:
  RnnProblem problem_;
};

}  // namespace

std::unique_ptr<Solvers> rnn_solvers(std::string_view key) {
  return std::make_unique<RnnSolvers>(parse_rnn_key(key));
}

}  // namespace convwatch::test
