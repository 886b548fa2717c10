#include "agent/worker/ops/rnn/reference.h"

#include <fmt/format.h>

#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "agent/worker/ops/rnn/tensors.h"
#include "agent/worker/ops/rnn/tolerance.h"

namespace convwatch::agent::rnn {
namespace {

// Hands out matrices from one allocation. Until it has that, it only counts their bytes.
class Arena {
 public:
  Matrix take(std::int64_t rows, std::int64_t columns, bool exact = false) {
    return {next<double>(rows * columns), exact ? nullptr : next<float>(rows * columns), columns};
  }

  std::size_t bytes() const { return used_; }

  Buffer allocate(Device& device) {
    Buffer buffer = device.allocate(std::exchange(used_, 0));
    base_ = buffer.get();
    return buffer;
  }

 private:
  template <class T>
  T* next(std::int64_t count) {
    constexpr std::size_t kAlignment = 256;
    const std::size_t at = used_;
    used_ += (static_cast<std::size_t>(count) * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    return base_ != nullptr ? reinterpret_cast<T*>(base_ + at) : nullptr;
  }

  std::byte* base_ = nullptr;
  std::size_t used_ = 0;
};

// One layer in one direction. The arrays hold the input's side and then the recurrent one.
struct Unit {
  std::array<Matrix, 2> weights;
  std::array<Matrix, 2> biases;
  std::array<Matrix, 2> weight_gradients;
  std::array<Matrix, 2> bias_gradients;
  Matrix gates;
  Matrix extra;
};

class Stack {
 public:
  Stack(const RnnProblem& problem, Machine& machine)
      : p_(problem),
        machine_(machine),
        batches_(problem.step_batches()),
        first_rows_(batches_.size()),
        rows_(problem.rows()),
        width_(problem.gates() * problem.hidden),
        rounding_(rounding_of(problem.dtype)) {
    std::exclusive_scan(batches_.begin(), batches_.end(), first_rows_.begin(), std::int64_t{0});
  }

  Reference compute(const Supply& supply, Device& device) {
    lay_out();
    if (const std::size_t need = results_.bytes() + scratch_.bytes(), free = device.free_bytes();
        need > free) {
      throw Failure(Status::out_of_memory, fmt::format("the fp64 reference needs {} MiB, and {} MiB are free",
                                                       need >> 20, free >> 20));
    }
    Buffer memory = results_.allocate(device);
    const Buffer scratch = scratch_.allocate(device);
    lay_out();
    for (const Input& input : inputs_) supply(input.name, input.matrix, input.elements);
    machine_.run(Drawing{1, one_, Fill{.scale = 0, .offset = 1}});

    for (std::int64_t unit = 0; unit < std::ssize(units_); ++unit) forward(unit);
    for (std::int64_t layer = p_.layers - 1; layer >= 0 && p_.direction != Direction::fwd; --layer) {
      for (std::int64_t way = 0; way < p_.ways(); ++way) backward(layer * p_.ways() + way);
    }
    double last = 0;
    device.read(&last, one_.values, sizeof last);  // waits, before the scratch goes
    return {std::move(memory), std::move(outputs_)};
  }

 private:
  struct Input {
    std::string name;
    Matrix matrix;
    std::int64_t elements;
  };

  Matrix input(const std::string& name, std::int64_t rows, std::int64_t columns) {
    return inputs_.emplace_back(Input{name, scratch_.take(rows, columns, true), rows * columns}).matrix;
  }

  Matrix result(Direction pass, const std::string& name, std::int64_t rows, std::int64_t columns) {
    if (pass != p_.direction) return scratch_.take(rows, columns);
    return outputs_[name] = results_.take(rows, columns);
  }

  // It begins as one operand, and ends as another.
  Matrix running_state(Direction pass, const std::string& first, const std::string& last) {
    const std::int64_t rows = p_.layers * p_.ways() * p_.batch;
    const Matrix state = result(pass, last, rows, p_.hidden);
    inputs_.push_back({first, state, rows * p_.hidden});
    return state;
  }

  void lay_out() {
    inputs_.clear();
    units_.assign(static_cast<std::size_t>(p_.layers * p_.ways()), {});
    one_ = scratch_.take(1, 1, true);
    recurrent_ = scratch_.take(p_.batch, width_);
    h_ = running_state(Direction::fwd, "hx", "hy");
    if (p_.cell == RnnCell::lstm) c_ = running_state(Direction::fwd, "cx", "cy");
    data_ = {input("x", rows_, p_.input)};
    for (std::int64_t layer = 1; layer < p_.layers; ++layer)
      data_.push_back(scratch_.take(rows_, p_.input_of(1)));
    data_.push_back(result(Direction::fwd, "y", rows_, p_.input_of(1)));
    for (Unit& unit : units_) {
      // Only a backward pass needs the gates of all units at once.
      const bool own = p_.direction != Direction::fwd || &unit == units_.data();
      unit.gates = own ? scratch_.take(rows_, width_) : units_[0].gates;
      if (p_.gates() > 1) unit.extra = own ? scratch_.take(rows_, p_.hidden) : units_[0].extra;
    }
    for (const RnnParameter& parameter : rnn_parameters(p_)) lay_out(parameter);
    if (p_.direction != Direction::fwd) lay_out_backward();
  }

  void lay_out(const RnnParameter& parameter) {
    Unit& unit = units_[parameter.unit];
    const std::size_t side = parameter.recurrent ? 1 : 0;
    (parameter.is_bias ? unit.biases : unit.weights)[side] = input(parameter.name, width_, parameter.columns);
    if (p_.direction != Direction::wgrad) return;
    (parameter.is_bias ? unit.bias_gradients : unit.weight_gradients)[side] =
        result(Direction::wgrad, parameter.gradient_name(), width_, parameter.columns);
  }

  void lay_out_backward() {
    const std::int64_t state_rows = p_.layers * p_.ways() * p_.batch;
    hx_ = input("hx", state_rows, p_.hidden);
    dh_ = running_state(Direction::dgrad, "dhy", "dhx");
    if (p_.cell == RnnCell::lstm) {
      cx_ = input("cx", state_rows, p_.hidden);
      dc_ = running_state(Direction::dgrad, "dcy", "dcx");
    }
    recurrent_input_ = scratch_.take(rows_, p_.hidden);
    if (p_.cell == RnnCell::gru) recurrent_gradient_ = scratch_.take(rows_, width_);
    gradients_ = {result(Direction::dgrad, "dx", rows_, p_.input)};
    for (std::size_t layer = 1; layer < static_cast<std::size_t>(p_.layers); ++layer)
      gradients_.push_back(layer > 2 ? gradients_[layer - 2] : scratch_.take(rows_, p_.input_of(1)));
    gradients_.push_back(input("dy", rows_, p_.input_of(1)));
  }

  void multiply(std::int64_t rows, std::int64_t columns, std::int64_t depth, const Matrix& a, const Matrix& b,
                const Matrix& c, bool adds = false) {
    machine_.run(
        Product{rows, columns, depth, a, b, c, adds, summing_deviation(p_.dtype, depth, 1), rounding_.least});
  }

  // The step of time that a unit takes as its nth.
  std::size_t time_of(std::int64_t unit, std::int64_t nth) const {
    return static_cast<std::size_t>(unit % p_.ways() == 0 ? nth : p_.steps - 1 - nth);
  }

  Step step_of(std::int64_t unit, std::size_t t, const Matrix& h, const Matrix& c) const {
    constexpr std::array kCells{Cell::relu, Cell::tanh, Cell::lstm, Cell::gru};
    const Unit& u = units_[unit];
    return {batches_[t] * p_.hidden,
            p_.hidden,
            kCells.at(static_cast<std::size_t>(p_.cell)),
            rounding_,
            u.gates.from(first_rows_[t]),
            u.extra.from(first_rows_[t]),
            h.from(unit * p_.batch),
            c.from(unit * p_.batch)};
  }

  // A unit's own columns of its layer's output, or of that one's gradient.
  Matrix output_of(std::int64_t unit, const std::vector<Matrix>& layers) const {
    return layers[unit / p_.ways() + 1].from(0, unit % p_.ways() * p_.hidden);
  }

  // Sequences are sorted, so those that have a step are the first rows of the states. The others keep theirs:
  // going forward they have ended, and in reverse they have not begun.
  void forward(std::int64_t unit) {
    const Unit& u = units_[unit];
    const std::int64_t layer = unit / p_.ways();
    multiply(rows_, width_, p_.input_of(layer), data_[layer], u.weights[0].transposed(), u.gates);
    for (std::int64_t nth = 0; nth < p_.steps; ++nth) {
      const std::size_t t = time_of(unit, nth);
      const Step step = step_of(unit, t, h_, c_);
      multiply(batches_[t], width_, p_.hidden, step.h, u.weights[1].transposed(), recurrent_);
      machine_.run(ForwardStep{step, recurrent_, u.biases[0].transposed(), u.biases[1].transposed(),
                               output_of(unit, data_).from(first_rows_[t])});
    }
  }

  Earlier earlier(std::int64_t unit, std::int64_t nth, const Matrix& kept, const Matrix& initial) const {
    if (nth == 0) return {0, {}, initial.from(unit * p_.batch)};
    const std::size_t t = time_of(unit, nth - 1);
    return {batches_[t], kept.from(first_rows_[t]), initial.from(unit * p_.batch)};
  }

  void backward(std::int64_t unit) {
    const Unit& u = units_[unit];
    const std::int64_t layer = unit / p_.ways();
    const Matrix recurrent_gradient = p_.cell == RnnCell::gru ? recurrent_gradient_ : u.gates;
    for (std::int64_t nth = p_.steps - 1; nth >= 0; --nth) {
      const std::size_t t = time_of(unit, nth);
      const BackwardStep step{step_of(unit, t, dh_, dc_),
                              output_of(unit, gradients_).from(first_rows_[t]),
                              earlier(unit, nth, output_of(unit, data_), hx_),
                              earlier(unit, nth, u.extra, cx_),
                              recurrent_gradient.from(first_rows_[t]),
                              recurrent_input_.from(first_rows_[t])};
      machine_.run(step);
      multiply(batches_[t], p_.hidden, width_, step.recurrent_gradient, u.weights[1], step.h, true);
    }
    if (layer > 0 || p_.direction == Direction::dgrad) {
      multiply(rows_, p_.input_of(layer), width_, u.gates, u.weights[0], gradients_[layer],
               unit % p_.ways() == 1);
    }
    if (p_.direction != Direction::wgrad) return;
    sum_over_rows(u.gates, data_[layer], p_.input_of(layer), u.weight_gradients[0]);
    sum_over_rows(recurrent_gradient, recurrent_input_, p_.hidden, u.weight_gradients[1]);
    if (!p_.bias) return;
    const Matrix ones{one_.values, nullptr, 0, 0};
    sum_over_rows(u.gates, ones, 1, u.bias_gradients[0]);
    sum_over_rows(recurrent_gradient, ones, 1, u.bias_gradients[1]);
  }

  void sum_over_rows(const Matrix& gates, const Matrix& inputs, std::int64_t columns,
                     const Matrix& gradient) {
    machine_.run(Product{width_, columns, rows_, gates.transposed(), inputs, gradient, false,
                         gradient_summing(p_), rounding_.least * std::sqrt(static_cast<double>(p_.steps))});
  }

  const RnnProblem& p_;
  Machine& machine_;
  std::vector<std::int64_t> batches_;     // by step of time
  std::vector<std::int64_t> first_rows_;  // likewise
  std::int64_t rows_;
  std::int64_t width_;  // of all gates
  Rounding rounding_;

  Arena results_;
  Arena scratch_;
  std::vector<Input> inputs_;
  std::map<std::string, Matrix> outputs_;
  std::vector<Unit> units_;
  std::vector<Matrix> data_;       // each layer's input, and then the last one's output
  std::vector<Matrix> gradients_;  // of those
  Matrix h_, c_, dh_, dc_;         // running states
  Matrix hx_, cx_;
  Matrix recurrent_, recurrent_input_, recurrent_gradient_;  // of the unit at hand
  Matrix one_;
};

}  // namespace

Reference compute_reference(const RnnProblem& problem, const Supply& supply, Device& device,
                            Machine& machine) {
  return Stack(problem, machine).compute(supply, device);
}

// A library may add each step's share to the gradient as it goes.
double gradient_summing(const RnnProblem& problem) {
  return summing_deviation(problem.dtype, problem.rows(), problem.steps);
}

}  // namespace convwatch::agent::rnn
