#include <fmt/format.h>
#include <fmt/ranges.h>

#include "protocol/ops/rnn/driver_command.h"

namespace convwatch {
namespace {

// `rnn` makes the calls that PyTorch makes, but lists a batch for each step. `rnn_seq` lists the lengths.
constexpr std::int64_t kMostListedSteps = 1000;

std::string_view type_suffix(DataType type) {
  if (type == DataType::fp16) return "fp16";
  return type == DataType::bf16 ? "bfp16" : "";
}

}  // namespace

std::string to_driver_command(const RnnProblem& p, std::string_view solver_id) {
  const bool by_sequence = p.lengths_vary() && p.steps > std::max(kMostListedSteps, p.batch);
  const std::vector batches = p.lengths_vary() && !by_sequence ? p.step_batches() : std::vector{p.batch};
  std::string command =
      fmt::format("MIOpenDriver rnn{}{} -n {} -k {} -W {} -H {} -l {} -m {} -r {:d} -b {:d}",
                  by_sequence ? "_seq" : "", type_suffix(p.dtype), fmt::join(batches, ","), p.steps, p.input,
                  p.hidden, p.layers, name_of(p.cell), p.bidirectional, p.bias);
  if (by_sequence) command += fmt::format(" -K {}", fmt::join(p.sequence_lengths(), ","));
  // Without dropout the driver ignores its seeds, so they can say how the lengths were drawn.
  if (p.lengths.rule == LengthRule::uniform || p.lengths.rule == LengthRule::skewed)
    command += fmt::format(" -L {} -M {:d}", p.lengths.seed, p.lengths.rule == LengthRule::skewed);

  const bool names_algorithm = solver_id.size() == 1 && solver_id[0] >= '0' && solver_id[0] <= '9';
  const int pass = 1 << static_cast<int>(p.direction);
  command += fmt::format(" -F {} -t 1 -w 1", names_algorithm ? (2 * pass - 1) % 7 : pass);
  if (names_algorithm) command += fmt::format(" -a {}", solver_id);
  return command;
}

}  // namespace convwatch
