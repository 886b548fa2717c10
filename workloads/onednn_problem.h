#pragma once

#include <string>
#include <string_view>

#include "protocol/ops/conv/problem.h"

// How oneDNN's log and benchdnn, its benchmark, describe a convolution.
namespace convwatch::onednn {

// Well formed, but no problem key describes it.
class Unsupported : public InputError {
 public:
  using InputError::InputError;
};

struct Descriptor {
  ConvProblem shape;  // valid; forward, fp32 and channels first
  std::string name;
  std::int64_t count = 1;  // from a name that ends in *COUNT
  bool is_exact = true;    // false if it pads one side more than the other, which `shape` only comes near
};

// Reads "mb8ic64ih56oc64oh56kh3ph1n\"res2a*3\"", with benchdnn's defaults. Throws InputError.
Descriptor parse_descriptor(std::string_view text, bool transposed);

// The type that a list of the tensors' types computes in: "f32", "u8:s8:f32", "bf16bf16f32".
// Throws Unsupported.
DataType parse_types(std::string_view types);

// Of a memory format's tag: "acdb", "nhwc", "axb".
bool is_channels_last_tag(std::string_view tag);

}  // namespace convwatch::onednn
