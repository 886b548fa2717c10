#include "agent/worker/ops/conv/tolerance.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

// docs/verification.md derives the constants in this file.
namespace convwatch::agent {
namespace {

constexpr double kFp32Unit = 0x1p-24;
constexpr double kUniformTermRms = 1.0 / 3;
constexpr double kLargestFp16 = 65504;
constexpr double kUnreachedDeviations = 9;
// Of one rounding, and of a serial sum over the root of its terms, in rounding units.
constexpr double kRoundingRms = 0.4;
constexpr double kSerialSumRms = 0.3;

// No single allowance may hide an error of a few percent.
constexpr double kLargestAllowance = 1.0 / 32;
constexpr double kLargestTransformedAllowance = 1.0 / 8;

double rounding_unit(Format format) {
  if (format == Format::fp16) return 0x1p-11;
  return format == Format::bf16 ? 0x1p-8 : kFp32Unit;
}

// Non-zero products in a sum of sparse inputs: as many as keep it, to nine deviations, among the integers
// that the format holds exactly.
double exact_terms(Format format) {
  if (format == Format::int8) return 16;
  if (format == Format::bf16) return 128;
  return format == Format::fp16 ? 8192 : 1 << 20;
}

double mean_square(const Fill& fill) {
  return fill.density * (fill.even ? 4 : 2.5);
}

// Partial sums that pass through the output's type.
double storage_allowance(Format format, double depth) {
  return std::min(rounding_unit(format) * std::clamp(2 * std::sqrt(depth), 8.0, 32.0), kLargestAllowance);
}

// An fp32 accumulator that rounds to nearest: a random walk.
double accumulation_allowance(double depth) {
  return 8 * kFp32Unit * std::sqrt(depth);
}

// Matrix cores truncate their accumulator: a drift.
double truncation_allowance(Format format, double depth) {
  return format == Format::fp32 ? 0 : std::min(depth * kFp32Unit / 2, kLargestAllowance);
}

// Winograd's error grows exponentially with its tile, which is 6x6 for a 3x3 filter and up to 13x13 for 5x5.
double transform_allowance(const Geometry& geometry) {
  return std::max({geometry.w.size[0], geometry.w.size[1], geometry.w.size[2]}) > 3 ? 0x1p-7 : 0x1p-10;
}

double relative_allowance(const Geometry& geometry, double depth, Arithmetic arithmetic) {
  const Format format = geometry.format;
  const double direct = std::hypot(storage_allowance(format, depth), accumulation_allowance(depth),
                                   truncation_allowance(format, depth));
  if (arithmetic == Arithmetic::direct) return direct;
  // The transformed operands are rounded to the input's precision, which is 11 bits or less but for fp32.
  if (format != Format::fp32) return kLargestTransformedAllowance;
  return std::min(32 * direct + transform_allowance(geometry), kLargestTransformedAllowance);
}

constexpr int kTaps = 5;
constexpr int kTile = 9;
// With infinity, the 13 points at which the transforms evaluate their polynomials.
constexpr std::array kPoints{0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 1.0 / 3, -1.0 / 3, 1.5, -1.5, 3.0};

// The sum of the squared coefficients of the polynomial that has the points but `left_out` as its roots.
double squared_norm_without(const double* left_out) {
  std::vector<double> coefficients{1};
  for (const double& root : kPoints) {
    if (&root == left_out) continue;
    coefficients.insert(coefficients.begin(), 0);
    for (std::size_t i = 0; i + 1 < coefficients.size(); ++i) coefficients[i] -= root * coefficients[i + 1];
  }
  return std::inner_product(coefficients.begin(), coefficients.end(), coefficients.begin(), 0.0);
}

// For each tap along one axis, the variances of the transformed sums that make it up, over its own. Those
// sums cancel, and their rounding errors do not.
std::array<double, kTaps> amplifications() {
  std::array<double, kTaps> taps{};
  for (const double& point : kPoints) {
    double divisor = 1;
    for (const double& other : kPoints) divisor *= &other == &point ? 1 : point - other;
    double gradient = 0;
    for (int i = 0; i < kTile; ++i) gradient += std::pow(point, 2 * i) / (divisor * divisor);
    for (int tap = 0; tap < kTaps; ++tap)
      taps[tap] += std::pow(point, 2 * tap) * gradient * squared_norm_without(&point) / kTile;
  }
  taps.back() += squared_norm_without(nullptr) / kTile;
  return taps;
}

}  // namespace

InputPlan plan_inputs(const Geometry& geometry, Inputs inputs, std::uint64_t seed) {
  const Format format = geometry.format;
  const auto depth = static_cast<double>(geometry.max_depth);
  const bool overflows =
      format == Format::int8 ||
      (format == Format::fp16 && kUnreachedDeviations * kUniformTermRms * std::sqrt(depth) > kLargestFp16);
  const auto fill = [&](int stream) {
    return Fill{.format = format,
                .seed = random_word(mix(seed), stream),
                .sparse = overflows || inputs == Inputs::sparse,
                .density = static_cast<float>(std::min(0.5, std::sqrt(exact_terms(format) / depth)))};
  };
  InputPlan plan{fill(0), fill(1), fill(2)};
  // On CPUs without VNNI, oneDNN halves int8 weights, which is exact for even ones.
  plan.w.even = format == Format::int8;
  return plan;
}

Tolerance tolerance_for(const Geometry& geometry, const InputPlan& inputs, Arithmetic arithmetic) {
  const auto depth = static_cast<double>(geometry.max_depth);
  const bool sparse = inputs.x.sparse;
  const bool transformed = arithmetic != Arithmetic::direct;
  const double term_rms = sparse ? std::sqrt(mean_square(inputs.x) * mean_square(inputs.w)) : kUniformTermRms;
  const double relative = sparse && !transformed ? 0 : relative_allowance(geometry, depth, arithmetic);
  return {.term_rms = static_cast<float>(term_rms),
          .relative = static_cast<float>(relative),
          .absolute = sparse ? 0.25f : 0,
          .least_depth = transformed ? static_cast<float>(depth) : 0};
}

double healthy_error(const Geometry& geometry, const InputPlan& inputs) {
  if (inputs.x.sparse) return 0;
  return std::hypot(kRoundingRms * rounding_unit(geometry.format),
                    kSerialSumRms * kFp32Unit * std::sqrt(static_cast<double>(geometry.max_depth)));
}

TileRounding tile_rounding(const Geometry& geometry, const Tolerance& tolerance) {
  // A sum's error grows with the path of its partial sums, so its tails are heavy.
  constexpr double kDeviations = 16;
  constexpr double kLargestRelativeL2 = 1.0 / 20;
  static const std::array<double, kTaps> taps = amplifications();
  auto tiles = static_cast<double>(geometry.y.outer);
  for (const std::int64_t size : geometry.y.size) tiles *= std::ceil(static_cast<double>(size) / kTile);
  const double of_one_sum = kSerialSumRms * kFp32Unit * std::sqrt(tiles);
  const double spread = tolerance.term_rms * std::sqrt(static_cast<double>(geometry.max_depth));
  // Two axes square a variance's factor, so one axis's is the factor of the deviation.
  const double mean = std::accumulate(taps.begin(), taps.end(), 0.0) / kTaps;
  return {.element = kDeviations * of_one_sum * std::ranges::max(taps) * spread,
          .relative_l2 = std::min(2 * of_one_sum * mean, kLargestRelativeL2)};
}

}  // namespace convwatch::agent
