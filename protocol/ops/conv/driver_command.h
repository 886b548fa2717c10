#pragma once

#include <array>
#include <string>
#include <string_view>

#include "protocol/ops/conv/problem.h"
#include "protocol/ops/operation.h"

// Convolution's part of protocol/ops/driver_command.h.
namespace convwatch {

inline constexpr std::array<std::string_view, 4> kConvDriverOperations{"conv", "convfp16", "convbfp16",
                                                                       "convint8"};

// The problem must be valid.
std::string to_driver_command(const ConvProblem& problem, std::string_view solver_id = {});

// The line's operation is one of kConvDriverOperations.
DriverCommand read_conv_command(const DriverLine& line);

}  // namespace convwatch
