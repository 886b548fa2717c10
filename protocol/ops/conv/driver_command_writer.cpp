#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "protocol/ops/conv/driver_command.h"

namespace convwatch {
namespace {

std::string_view driver_operation_for(DataType type) {
  constexpr std::array kOperations{"conv", "conv", "convfp16", "convbfp16", "convint8"};
  return kOperations.at(static_cast<std::size_t>(type));
}

bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

}  // namespace

// The short flags for depth (-! -@ -$ -# -^ -%) mean something to a shell, so they are written long.
std::string to_driver_command(const ConvProblem& p, std::string_view solver_id) {
  std::string command = fmt::format("MIOpenDriver {}", driver_operation_for(p.dtype));
  const auto flag = [&](std::string_view name, auto value) {
    fmt::format_to(std::back_inserter(command), " {} {}", name, value);
  };
  const auto extent = [&](const char* depth, const char* height, const char* width, const Extent& value) {
    if (p.spatial_rank() == 3) flag(depth, value[0]);
    flag(height, value[1]);
    flag(width, value[2]);
  };
  flag("-n", p.n);
  flag("-c", p.c);
  extent("--in_d", "-H", "-W", p.input);
  flag("-k", p.k);
  extent("--fil_d", "-y", "-x", p.filter);
  extent("--pad_d", "-p", "-q", p.padding);
  extent("--conv_stride_d", "-u", "-v", p.stride);
  extent("--dilation_d", "-l", "-j", p.dilation);
  if (p.transposed) extent("--trans_output_pad_d", "-Y", "-X", p.output_padding);
  if (p.spatial_rank() == 3) flag("--spatial_dim", 3);
  if (is_channels_last(p.layout)) {
    for (const char* name : {"--in_layout", "--fil_layout", "--out_layout"}) {
      flag(name, p.spatial_rank() == 3 ? "NDHWC" : "NHWC");
    }
  }
  if (p.dtype == DataType::tf32) flag("--math_type", 0);
  flag("-m", p.transposed ? "trans" : "conv");
  flag("-g", p.groups);
  flag("-F", 1 << static_cast<int>(p.direction));
  flag("-t", 1);
  if (is_number(solver_id)) flag("-S", solver_id);
  return command;
}

}  // namespace convwatch
