#pragma once

#include <span>
#include <string>
#include <string_view>

#include "protocol/counted.h"
#include "server/detect/finding.h"

// The parts that sentences are made of.
namespace convwatch::server::phrase {

// Users' text, on one line and of a length that suits a sentence.
std::string name(std::string_view text);

// "conv1 wgrad", or the key of a problem without a layer name.
std::string layer(std::string_view layer_name, std::string_view problem);

// "110", or "102 (GemmWrwUniversal)".
std::string solver(const Solver& solver);

// "12%" below twofold, "7.7x" from there on.
std::string factor(double ratio);

// "5.54 ms to 2.79 s".
std::string times(const Finding& finding);

// "0.0017", or "not finite".
std::string error(const NumericalError& error);

// "crashed", "timed out", ...
std::string failure(Status status);

using convwatch::counted;

// "a", "a and b", "a, b and c", "a, b, c and 4 more".
std::string list(std::span<const std::string> items);

}  // namespace convwatch::server::phrase
