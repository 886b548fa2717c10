#include "protocol/ops/conv/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace convwatch {
namespace {

// These bounds keep every size, and any tensor's bytes as fp64, inside 64 bits.
constexpr std::int64_t kMaxSize = std::int64_t{1} << 40;
constexpr std::int64_t kMaxStep = std::int64_t{1} << 20;
constexpr double kMaxElements = 0x1p56;

constexpr std::array kAxes{"depth", "height", "width"};

template <class T>
T volume(const Extent& extent) {
  return static_cast<T>(extent[0]) * static_cast<T>(extent[1]) * static_cast<T>(extent[2]);
}

// The elements of x, w and y. Validation counts in doubles, which cannot overflow.
template <class T>
std::array<T, 3> elements(const ConvProblem& p) {
  const std::int64_t channels_per_group = p.c / p.groups;
  return {static_cast<T>(p.n) * static_cast<T>(p.c) * volume<T>(p.input),
          static_cast<T>(p.k) * static_cast<T>(channels_per_group) * volume<T>(p.filter),
          static_cast<T>(p.n) * static_cast<T>(p.k) * volume<T>(p.output())};
}

void require_range(std::string_view what, std::string_view axis, std::int64_t value, std::int64_t lowest,
                   std::int64_t highest) {
  if (value >= lowest && value <= highest) return;
  throw InputError(fmt::format("{}{}{} is {}, but must be at {} {}", what, axis.empty() ? "" : " ", axis,
                               value, value < lowest ? "least" : "most", value < lowest ? lowest : highest));
}

void validate_axis(const ConvProblem& p, std::size_t i) {
  require_range("input", kAxes.at(i), p.input[i], 1, kMaxSize);
  require_range("filter", kAxes.at(i), p.filter[i], 1, kMaxSize);
  require_range("padding", kAxes.at(i), p.padding[i], 0, kMaxSize);
  require_range("stride", kAxes.at(i), p.stride[i], 1, kMaxStep);
  require_range("dilation", kAxes.at(i), p.dilation[i], 1, kMaxStep);
  require_range("output padding", kAxes.at(i), p.output_padding[i], 0, p.transposed ? p.stride[i] - 1 : 0);
}

}  // namespace

int ConvProblem::spatial_rank() const {
  return layout == Layout::ncdhw || layout == Layout::ndhwc ? 3 : 2;
}

Extent ConvProblem::output() const {
  Extent out{};
  for (std::size_t i = 0; i < out.size(); ++i) {
    const std::int64_t reach = dilation[i] * (filter[i] - 1) + 1;
    if (transposed) {
      out[i] = (input[i] - 1) * stride[i] - 2 * padding[i] + reach + output_padding[i];
    } else {
      const std::int64_t room = input[i] + 2 * padding[i] - reach;
      out[i] = room < 0 ? 0 : room / stride[i] + 1;
    }
  }
  return out;
}

std::int64_t ConvProblem::x_elements() const {
  return elements<std::int64_t>(*this)[0];
}

std::int64_t ConvProblem::w_elements() const {
  return elements<std::int64_t>(*this)[1];
}

std::int64_t ConvProblem::y_elements() const {
  return elements<std::int64_t>(*this)[2];
}

std::int64_t ConvProblem::largest_tensor_bytes() const {
  return std::ranges::max(elements<std::int64_t>(*this)) * element_bytes(dtype);
}

double ConvProblem::flops() const {
  return 2 * static_cast<double>(n) * static_cast<double>(w_elements()) *
         volume<double>(transposed ? input : output());
}

void validate(const ConvProblem& p) {
  require_range("batch", "", p.n, 1, kMaxSize);
  require_range("input channels", "", p.c, 1, kMaxSize);
  require_range("output channels", "", p.k, 1, kMaxSize);
  require_range("groups", "", p.groups, 1, kMaxSize);
  if (p.c % p.groups != 0 || p.k % p.groups != 0) {
    throw InputError(
        fmt::format("{} groups do not divide {} input and {} output channels", p.groups, p.c, p.k));
  }
  for (std::size_t i = 0; i < kAxes.size(); ++i) validate_axis(p, i);
  const bool flat =
      p.input[0] == 1 && p.filter[0] == 1 && p.padding[0] == 0 && p.stride[0] == 1 && p.dilation[0] == 1;
  if (p.spatial_rank() == 2 && !flat) {
    throw InputError(fmt::format("layout {} is 2D, but the problem has a depth", name_of(p.layout)));
  }
  const Extent output = p.output();
  for (std::size_t i = 0; i < kAxes.size(); ++i) {
    if (output[i] >= 1) continue;
    throw InputError(
        fmt::format("the output is empty: in {}, filter {} with dilation {} and padding {} does not "
                    "fit input {}",
                    kAxes.at(i), p.filter[i], p.dilation[i], p.padding[i], p.input[i]));
  }
  if (std::ranges::max(elements<double>(p)) > kMaxElements)
    throw InputError("a tensor has over 2^56 elements");
}

ConvProblem untransposed(const ConvProblem& problem) {
  if (!problem.transposed) return problem;
  ConvProblem twin = problem;
  twin.transposed = false;
  twin.output_padding = {0, 0, 0};
  twin.input = problem.output();
  std::swap(twin.c, twin.k);
  if (problem.direction != Direction::wgrad) {
    twin.direction = problem.direction == Direction::fwd ? Direction::dgrad : Direction::fwd;
  }
  return twin;
}

}  // namespace convwatch
