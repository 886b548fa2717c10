#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/run.h"

namespace convwatch {

// One of the tensors that a solver wrote, checked apart from the others. These travel as `outputs` among the
// result's unknown fields.
struct OutputReport {
  std::string name;             // "dbias_ih_l0"
  double error = 0;             // relative L2; infinity, null in JSON, where it held NaN or infinity
  Status status = Status::ok;   // ok or wrong
  std::optional<double> scale;  // best-fit output over reference, of a wrong one that is mostly a multiple

  bool operator==(const OutputReport&) const = default;
};

// None if the field is absent or malformed.
std::vector<OutputReport> outputs_of(const Result& result);

// Replaces the field, or removes it if there are none.
void set_outputs(Result& result, std::span<const OutputReport> outputs);

}  // namespace convwatch
