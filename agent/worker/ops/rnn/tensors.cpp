#include "agent/worker/ops/rnn/tensors.h"

#include <fmt/format.h>

#include "agent/worker/verify/check.h"

namespace convwatch::agent {

RnnTensors rnn_tensors(const Operands& operands) {
  const auto data = [&](std::string_view name) {
    const auto found = std::ranges::find(operands, name, &Operand::name);
    return found == operands.end() ? nullptr : found->data;
  };
  return {data("x"),   data("y"),   data("dx"), data("dy"), data("hx"),  data("hy"),
          data("dhx"), data("dhy"), data("cx"), data("cy"), data("dcx"), data("dcy")};
}

std::vector<RnnParameter> rnn_parameters(const RnnProblem& p) {
  std::vector<RnnParameter> parameters;
  for (int unit = 0; unit < p.layers * p.ways(); ++unit) {
    const std::int64_t layer = unit / p.ways();
    const std::string suffix = fmt::format("_l{}{}", layer, unit % p.ways() == 1 ? "_reverse" : "");
    parameters.push_back({"weight_ih" + suffix, unit, false, false, p.input_of(layer)});
    parameters.push_back({"weight_hh" + suffix, unit, true, false, p.hidden});
    if (!p.bias) continue;
    parameters.push_back({"bias_ih" + suffix, unit, false, true});
    parameters.push_back({"bias_hh" + suffix, unit, true, true});
  }
  return parameters;
}

std::vector<RnnGateBlock> rnn_gate_blocks(const RnnProblem& p, const Operands& operands) {
  std::vector<RnnGateBlock> blocks;
  for (const RnnParameter& parameter : rnn_parameters(p)) {
    const auto bytes = static_cast<std::size_t>(p.hidden * parameter.columns * element_bytes(p.dtype));
    for (int gate = 0; gate < p.gates(); ++gate) {
      const auto rows_of = [&](const std::string& name) {
        return static_cast<std::byte*>(operand_named(operands, name).data) + gate * bytes;
      };
      blocks.push_back({parameter.unit, parameter.recurrent, parameter.is_bias, gate, bytes,
                        rows_of(parameter.name),
                        p.direction == Direction::wgrad ? rows_of(parameter.gradient_name()) : nullptr});
    }
  }
  return blocks;
}

Operands rnn_operands(const RnnProblem& p) {
  Operands operands;
  const auto add = [&](const std::string& name, Role role, std::int64_t elements) {
    operands.push_back({name, role, format_of(p.dtype), elements});
  };
  // The data at one end of the stack, "x" or "y", and the states that go with it.
  const auto add_end = [&](const std::string& prefix, char end, Role role) {
    add(prefix + end, role, p.rows() * (end == 'x' ? p.input : p.ways() * p.hidden));
    const std::int64_t state = p.layers * p.ways() * p.batch * p.hidden;
    add(prefix + 'h' + end, role, state);
    if (p.cell == RnnCell::lstm) add(prefix + 'c' + end, role, state);
  };
  const auto written_by = [&](Direction pass) { return pass == p.direction ? Role::output : Role::scratch; };

  const std::vector<RnnParameter> parameters = rnn_parameters(p);
  const std::int64_t rows = p.gates() * p.hidden;
  add_end("", 'x', Role::input);
  for (const RnnParameter& parameter : parameters) add(parameter.name, Role::input, rows * parameter.columns);
  add_end("", 'y', written_by(Direction::fwd));
  if (p.direction == Direction::fwd) return operands;
  add_end("d", 'y', Role::input);
  add_end("d", 'x', written_by(Direction::dgrad));
  if (p.direction == Direction::dgrad) return operands;
  for (const RnnParameter& parameter : parameters)
    add(parameter.gradient_name(), Role::added_to, rows * parameter.columns);
  return operands;
}

}  // namespace convwatch::agent
