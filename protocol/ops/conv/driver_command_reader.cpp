#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "protocol/ops/conv/driver_command.h"
#include "protocol/ops/driver_flags.h"

namespace convwatch {
namespace {

using enum DriverFlag::Kind;

// clang-format off
constexpr DriverFlag kFlags[] = {
    {'!', "in_d", size}, {'H', "in_h", size}, {'W', "in_w", size},
    {'@', "fil_d", size}, {'y', "fil_h", size}, {'x', "fil_w", size},
    {'$', "pad_d", size}, {'p', "pad_h", size}, {'q', "pad_w", size},
    {'#', "conv_stride_d", size}, {'u', "conv_stride_h", size}, {'v', "conv_stride_w", size},
    {'^', "dilation_d", size}, {'l', "dilation_h", size}, {'j', "dilation_w", size},
    {'%', "trans_output_pad_d", size}, {'Y', "trans_output_pad_h", size}, {'X', "trans_output_pad_w", size},
    {'n', "batchsize", size}, {'c', "in_channels", size}, {'k', "out_channels", size}, {'g', "group_count", size},
    {'_', "spatial_dim"}, {'F', "forw"}, {'m', "mode"}, {'z', "pad_mode"}, {'M', "math_type"},
    {'I', "in_layout"}, {'f', "fil_layout"}, {'O', "out_layout"},
    {'Z', "tensor_vect"}, {'L', "vector_length"},
    {'U', "in_cast_type"}, {'R', "wei_cast_type"}, {'T', "out_cast_type"},
    {'S', "solution"}, {'s', "search"}, {'t', "time"}, {'w', "wall"}, {'i', "iter"}, {'V', "verify"},
    {'b', "bias"}, {'G', "gpualloc"}, {'r', "pad_val"}, {'P', "printconv"}, {'o', "dump_output"},
    {'C', "verification_cache"}, {'d', "in_data"}, {'e', "weights"}, {'a', "in_bias"}, {'D', "dout_data"},
    {'N', "init_output_nan"}, {'&', "tuning_policy"}, {0, "gpubuffer_check"}, {0, "use_hip_graph"},
};
// clang-format on

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

DataType type_of(std::string_view operation) {
  if (operation == "convfp16") return DataType::fp16;
  if (operation == "convbfp16") return DataType::bf16;
  return operation == "convint8" ? DataType::int8 : DataType::fp32;
}

Extent read_extent(const DriverFlags& flags, const std::string& stem, int rank, std::int64_t otherwise,
                   std::int64_t flat) {
  return {rank == 3 ? flags.number(stem + "_d", otherwise) : flat, flags.number(stem + "_h", otherwise),
          flags.number(stem + "_w", otherwise)};
}

void refuse_special_tensors(const DriverFlags& flags) {
  if (flags.number("tensor_vect", 0) != 0 || flags.number("vector_length", 1) != 1) {
    throw UnsupportedCommand("vectorised layouts have no problem key");
  }
  for (const char* cast : {"in_cast_type", "wei_cast_type", "out_cast_type"}) {
    if (flags.text(cast, "-1") != "-1") throw UnsupportedCommand("cast tensors have no problem key");
  }
}

ConvProblem read_shape(const DriverFlags& flags) {
  const int rank = flags.choice("spatial_dim", {"2", "3"}) == "3" ? 3 : 2;
  ConvProblem p;
  p.layout = make_layout(rank, false);
  p.n = flags.number("batchsize", 100);
  p.c = flags.number("in_channels", 3);
  p.k = flags.number("out_channels", 32);
  p.groups = std::max<std::int64_t>(1, flags.number("group_count", 1));
  p.input = read_extent(flags, "in", rank, 32, 1);
  p.filter = read_extent(flags, "fil", rank, 3, 1);
  p.padding = read_extent(flags, "pad", rank, 0, 0);
  p.stride = read_extent(flags, "conv_stride", rank, 1, 1);
  p.dilation = read_extent(flags, "dilation", rank, 1, 1);
  p.transposed = flags.choice("mode", {"conv", "trans"}) == "trans";
  if (p.transposed) p.output_padding = read_extent(flags, "trans_output_pad", rank, 0, 0);
  return p;
}

void apply_pad_mode(const DriverFlags& flags, ConvProblem& p) {
  constexpr Extent kOnes{1, 1, 1};
  const std::string_view mode = flags.choice("pad_mode", {"default", "same", "valid"});
  if (mode == "default" || p.transposed || (p.dilation != kOnes && p.filter != kOnes)) return;
  for (std::size_t i = 0; i < p.padding.size(); ++i) {
    if (p.stride[i] < 1 || p.input[i] < 1 || p.filter[i] < 1) return;  // validation names these
    const std::int64_t remainder = (p.input[i] - 1) % p.stride[i] + 1;
    p.padding[i] = mode == "same" ? std::max<std::int64_t>(p.filter[i] - remainder, 0) / 2 : 0;
  }
}

// MIOpen logs a transposed problem without its output padding, and with the output channels of one group.
void undo_logging_losses(ConvProblem& p, std::vector<std::string>& notes) {
  if (!p.transposed) return;
  if (p.groups > 1) {
    if (__builtin_mul_overflow(p.k, p.groups, &p.k)) throw InputError("there are too many output channels");
    notes.emplace_back("MIOpen logs -k of a grouped transposed convolution per group; it is multiplied back");
  }
  if (p.stride != Extent{1, 1, 1} && p.output_padding == Extent{}) {
    notes.emplace_back(
        "MIOpen does not log the output padding of a transposed convolution; it is taken as 0");
  }
}

bool is_channels_last(const DriverFlags& flags, std::string_view name, int rank) {
  const std::string_view layout = flags.text(name, "NCHW");
  if (layout == "NCHW" || layout == "NHWC") return layout == "NHWC";
  if (layout == "NCDHW" || layout == "NDHWC") {
    if (rank == 3) return layout == "NDHWC";
    throw InputError(fmt::format("--{} {} needs --spatial_dim 3", name, layout));
  }
  if (layout.starts_with("CHWN") || layout.starts_with("NCHWc")) {
    throw UnsupportedCommand(fmt::format("layout {} has no problem key", excerpt(layout)));
  }
  throw InputError(fmt::format("--{}: {} is not one of NCHW, NHWC, NCDHW, NDHWC", name, excerpt(layout)));
}

// A problem has one layout and the driver three. One channels-last tensor makes the problem channels-last.
void read_layout(const DriverFlags& flags, ConvProblem& p, std::vector<std::string>& notes) {
  struct Tensor {
    std::string_view flag;
    std::int64_t channels;
    Extent size;
  };
  bool any_last = false;
  bool any_first = false;
  for (const Tensor& tensor : {Tensor{"in_layout", p.c, p.input},
                               Tensor{"fil_layout", (p.transposed ? p.k : p.c) / p.groups, p.filter},
                               Tensor{"out_layout", p.k, p.output()}}) {
    const bool last = is_channels_last(flags, tensor.flag, p.spatial_rank());
    const bool same_in_both = tensor.channels == 1 || tensor.size == Extent{1, 1, 1};
    any_last = any_last || last;
    any_first = any_first || (!last && !same_in_both);
  }
  p.layout = make_layout(p.spatial_rank(), any_last);
  if (any_last && any_first) {
    notes.push_back(fmt::format("only some tensors are channels-last; the whole problem is taken as {}",
                                name_of(p.layout)));
  }
}

std::vector<Direction> read_directions(const DriverFlags& flags, DataType type, std::string_view before) {
  if (!flags.has("forw")) {  // the logs of 2018 name the call instead
    if (contains(before, "ConvolutionForward")) return {Direction::fwd};
    if (contains(before, "ConvolutionBackwardData")) return {Direction::dgrad};
    if (contains(before, "ConvolutionBackwardWeights")) return {Direction::wgrad};
  }
  if (type == DataType::int8 && flags.number("forw", 0) == 0) return {Direction::fwd};
  return flags.directions();
}

}  // namespace

DriverCommand read_conv_command(const DriverLine& line) {
  const DataType type = type_of(line.operation);
  const DriverFlags flags(kFlags, line);
  refuse_special_tensors(flags);
  flags.require_sizes("in_channels", "in_h");

  DriverCommand command = flags.command();
  const std::string_view solution = flags.text("solution", "-1");
  command.forces_solver = solution != "0" && !solution.starts_with('-');

  ConvProblem problem = read_shape(flags);
  problem.dtype = type == DataType::fp32 && flags.number("math_type", -1) == 0 ? DataType::tf32 : type;
  apply_pad_mode(flags, problem);
  if (line.source != CommandSource::person) undo_logging_losses(problem, command.notes);
  validate(problem);
  read_layout(flags, problem, command.notes);

  for (const Direction direction : read_directions(flags, type, line.before)) {
    problem.direction = direction;
    command.problems.push_back(to_key(problem));
  }
  return command;
}

}  // namespace convwatch
