#include "protocol/ops/rnn/operation.h"

#include <fmt/format.h>

#include "protocol/ops/rnn/driver_command.h"

namespace convwatch {
namespace {

std::string_view cell_name(RnnCell cell) {
  constexpr std::array kNames{"ReLU RNN", "tanh RNN", "LSTM", "GRU"};
  return kNames.at(static_cast<std::size_t>(cell));
}

// "10", or "3–10" where the lengths vary.
std::string range_of_lengths(const RnnProblem& p) {
  if (!p.lengths_vary()) return std::to_string(p.steps);
  return fmt::format("{}–{}", p.lengths.listed.empty() ? p.lengths.shortest : p.lengths.listed.back(),
                     p.steps);
}

std::string label_of(const RnnProblem& p) {
  return fmt::format("{}{}{}{} · {}→{} · {} step{}", p.bidirectional ? "bi-" : "", cell_name(p.cell),
                     p.layers > 1 ? fmt::format(" ×{}", p.layers) : "", p.bias ? "" : " no bias", p.input,
                     p.hidden, range_of_lengths(p), p.steps > 1 ? "s" : "");
}

ProblemFacts rnn_facts(std::string_view key) {
  const RnnProblem p = parse_rnn_key(key);
  return {.label = label_of(p),
          .direction = p.direction,
          .dtype = p.dtype,
          .batch = p.batch,
          .flops = p.flops(),
          .largest_tensor_bytes = p.largest_tensor_bytes(),
          .values = {{"cell", std::string(name_of(p.cell))},
                     {"input_size", std::to_string(p.input)},
                     {"hidden_size", std::to_string(p.hidden)},
                     {"layers", std::to_string(p.layers)},
                     {"directions", std::to_string(p.ways())},
                     {"bias", p.bias ? "yes" : "no"},
                     {"steps", range_of_lengths(p)},
                     {"lengths", std::string(name_of(p.lengths.rule))}}};
}

std::vector<Trait> rnn_traits(std::string_view key) {
  const RnnProblem p = parse_rnn_key(key);
  std::vector<Trait> traits;
  const auto add = [&](const std::string& phrase) { traits.push_back({phrase, phrase}); };
  add("recurrent cells");
  add(p.lengths_vary() ? "sequences of varying length" : "sequences of equal length");
  add(fmt::format("{} cells", cell_name(p.cell)));
  add(p.bidirectional ? "both directions of time" : "one direction of time");
  add(p.layers > 1 ? "stacked layers" : "no stacked layers");
  add(p.bias ? "biases" : "no biases");
  add(fmt::format("hidden size {}", p.hidden));
  add(fmt::format("batch {}", p.batch));
  add(fmt::format("sequence length {}", p.steps));
  add(fmt::format("input size {}", p.input));
  return traits;
}

std::string vary_rnn(std::string_view key, const Variation& variation) {
  RnnProblem p = parse_rnn_key(key);
  p.direction = variation.direction.value_or(p.direction);
  p.dtype = variation.dtype.value_or(p.dtype);
  if (variation.batch) set_batch(p, *variation.batch);
  validate(p);
  return to_key(p);
}

}  // namespace

Operation rnn_operation() {
  return {
      .name = "rnn",
      .has_foreign_keys = true,
      .check_key = [](std::string_view key) { parse_rnn_key(key); },
      .facts = rnn_facts,
      .traits = rnn_traits,
      .vary = vary_rnn,
      .driver_operations = kRnnDriverOperations,
      .write_command = [](std::string_view key,
                          std::string_view solver) { return to_driver_command(parse_rnn_key(key), solver); },
      .read_command = read_rnn_command,
      .is_logged_copy = is_logged_rnn_call};
}

}  // namespace convwatch
