#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "protocol/ops/driver_flags.h"
#include "protocol/ops/rnn/driver_command.h"
#include "protocol/ops/rnn/observed_lengths.h"
#include "protocol/random_word.h"

namespace convwatch {
namespace {

using enum DriverFlag::Kind;
using Numbers = std::vector<std::int64_t>;

// clang-format off
constexpr std::array<DriverFlag, 20> kSharedFlags{{
    {'k', "seq_len", size}, {'H', "hid_h", size}, {'l', "num_layer", size},
    {'m', "mode"}, {'r', "bidirection"}, {'b', "bias"}, {'p', "inputmode"}, {'a', "rnnalgo"},
    {'F', "forw"}, {'c', "fwdtype"}, {'f', "datatype"},
    {'U', "use_dropout"}, {'P', "dropout"}, {'L', "seed_low"}, {'M', "seed_high"},
    {'i', "iter"}, {'V', "verify"}, {'t', "time"}, {'w', "wall"}, {'o', "dump_output"},
}};
// clang-format on

std::vector<DriverFlag> shared_flags_and(std::vector<DriverFlag> flags) {
  flags.insert(flags.end(), kSharedFlags.begin(), kSharedFlags.end());
  return flags;
}

std::span<const DriverFlag> flags_of(bool by_sequence) {
  static const auto of_steps =
      shared_flags_and({{'n', "batchsize", sizes}, {'W', "in_h", size}, {'q', "use_padding"}});
  static const auto of_sequences = shared_flags_and(
      {{'n', "batch_size", size}, {'W', "in_vec", size}, {'K', "seq_len_array", sizes}, {'I', "io_layout"}});
  return by_sequence ? of_sequences : of_steps;
}

bool is_on(const DriverFlags& flags, std::string_view name) {
  return flags.choice(name, {"0", "1"}) == "1";
}

DataType type_of(std::string_view operation) {
  if (operation.ends_with("bfp16")) return DataType::bf16;
  return operation.ends_with("fp16") ? DataType::fp16 : DataType::fp32;
}

// -n has the batch of each step. The driver repeats the last of too few.
Numbers lengths_by_steps(const DriverFlags& flags, RnnProblem p, std::vector<std::string>& notes) {
  Numbers batches = flags.has("batchsize") ? flags.numbers("batchsize") : Numbers{4};
  if (!std::ranges::is_sorted(batches, std::greater{}) || batches.back() < 0)
    throw InputError("-n lists the batch of each step, which must neither grow nor be negative");
  p.batch = batches.front();
  p.steps = flags.number("seq_len", 1);
  validate(p);
  if (std::ssize(batches) > p.steps)
    notes.emplace_back("-n lists more steps than -k has; the rest are dropped, as the driver drops them");
  batches.resize(static_cast<std::size_t>(p.steps), std::int64_t{batches.back()});
  Numbers lengths;
  for (std::size_t step = batches.size(); step > 0; --step)
    lengths.resize(static_cast<std::size_t>(batches[step - 1]), static_cast<std::int64_t>(step));
  return lengths;
}

// -K has the length of each sequence. The driver repeats the last of too few.
Numbers lengths_by_sequences(const DriverFlags& flags, RnnProblem p) {
  p.batch = flags.number("batch_size", 4);
  p.steps = flags.number("seq_len", 10);
  validate(p);
  Numbers lengths = flags.has("seq_len_array") ? flags.numbers("seq_len_array") : Numbers{p.steps};
  if (std::ssize(lengths) > p.batch)
    throw InputError(fmt::format("-K lists {} lengths, but -n is {}", lengths.size(), p.batch));
  const auto [shortest, longest] = std::ranges::minmax(lengths);
  if (shortest < 0 || longest < 1 || longest > p.steps)
    throw InputError(fmt::format("the lengths of -K must be from 1 to -k, which is {}", p.steps));
  lengths.resize(static_cast<std::size_t>(p.batch), std::int64_t{lengths.back()});
  std::erase(lengths, 0);
  std::ranges::sort(lengths, std::greater{});
  return lengths;
}

// As to_driver_command() writes them.
bool set_drawn_lengths(const DriverFlags& flags, RnnProblem& p, const Numbers& lengths) {
  if (!flags.has("seed_low") || is_on(flags, "use_dropout") || flags.number("seed_low", 0) < 0) return false;
  list_lengths(p, lengths);
  draw_lengths(p, flags.number("seed_high", 0) == 1 ? LengthRule::skewed : LengthRule::uniform,
               lengths.back(), flags.number("seed_low", 0));
  return p.sequence_lengths() == lengths;
}

void add_variant(DriverCommand& command, const std::string& variant, const char* note) {
  command.variant += (command.variant.empty() ? "" : "+") + variant;
  command.notes.emplace_back(note);
}

void read_variants(const DriverFlags& flags, const RnnProblem& p, DriverCommand& command) {
  if (is_on(flags, "inputmode"))
    throw UnsupportedCommand("a skipped input product (-p 1) has no problem key");
  if (is_on(flags, "fwdtype"))
    add_variant(command, "inference",
                "inference has no problem key; the nearest is the forward pass of training");
  // It acts between layers.
  if (is_on(flags, "use_dropout") && p.layers > 1 &&
      std::atof(std::string(flags.text("dropout", "0")).c_str()) != 0)
    add_variant(command, "dropout", "dropout has no problem key; the nearest is the layer without it");
  const std::string_view layout = flags.choice("io_layout", {"1", "2", "3"});
  if (is_on(flags, "use_padding") || layout != "1") {
    add_variant(command, layout == "3" ? "padded-batch-first" : "padded",
                "padded sequences have no problem key; the nearest is the layer on packed ones");
  }
}

std::uint64_t hash_of(const Numbers& lengths) {
  std::uint64_t hash = 0;
  for (const std::int64_t length : lengths) hash = random_word(hash, length);
  return hash;
}

}  // namespace

DriverCommand read_rnn_command(const DriverLine& line) {
  const bool by_sequence = line.operation.starts_with("rnn_seq");
  const DriverFlags flags(flags_of(by_sequence), line);
  flags.require_sizes("hid_h", "seq_len");
  DriverCommand command = flags.command();
  command.solver_id = flags.choice("rnnalgo", {"0", "1", "2"});
  command.forces_solver = command.solver_id != "0";

  RnnProblem p{.dtype = type_of(line.operation),
               .cell = parse_enum<RnnCell>(flags.text("mode", "tanh"), "--mode"),
               .input = flags.number(by_sequence ? "in_vec" : "in_h", 32),
               .hidden = flags.number("hid_h", 32),
               .layers = flags.number("num_layer", 1),
               .bidirectional = is_on(flags, "bidirection"),
               .bias = is_on(flags, "bias")};
  read_variants(flags, p, command);
  const Numbers lengths =
      by_sequence ? lengths_by_sequences(flags, p) : lengths_by_steps(flags, p, command.notes);
  // A variant's name may be joined to the key.
  const std::size_t spare_bytes = command.variant.empty() ? 0 : 64;
  if (!set_drawn_lengths(flags, p, lengths) && !observe_lengths(p, lengths, spare_bytes))
    add_variant(command, fmt::format("lengths-{:016x}", hash_of(lengths)), kLengthsWereDrawn);
  validate(p);

  for (const Direction direction : flags.directions()) {
    p.direction = direction;
    if (direction == Direction::fwd || !is_on(flags, "fwdtype")) command.problems.push_back(to_key(p));
  }
  if (command.problems.empty()) throw InputError("inference (-c 1) has no backward pass");
  return command;
}

bool is_logged_rnn_call(std::string_view arguments) {
  std::string letters;
  for (auto at = arguments.find(" -"); at != std::string_view::npos; at = arguments.find(" -", at + 1))
    letters += arguments.substr(at + 2, 1);
  return letters.starts_with("nWHlbmpr") && letters.find("Ftw") != std::string::npos &&
         letters.find_first_of("iV-") == std::string::npos;
}

}  // namespace convwatch
