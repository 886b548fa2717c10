#include "agent/worker/verify/diagnosis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "agent/worker/verify/sampling.h"

namespace convwatch::agent {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// No sum of inputs comes near this, and a guard zone read as fp32 or bf16 is far above it.
constexpr double kGuardSized = 1e25;

struct Limit {
  const char* name;
  std::int64_t index;  // of the first element past it
};

// Largest first. Where two coincide, as 2^31 elements and 2^32 bytes do in fp16, the elements are named.
std::array<Limit, 4> limits_of(Format format) {
  constexpr std::int64_t k31 = std::int64_t{1} << 31;
  const std::int64_t bytes = format_bytes(format);
  return {{{"2^32 elements", 2 * k31},
           {"2^31 elements", k31},
           {"2^32 bytes", 2 * k31 / bytes},
           {"2^31 bytes", k31 / bytes}}};
}

// Whether the errors begin where `tensor` crosses the limit: in that image or filter, or in the next one, as
// they do when only the offset of each image wraps.
bool begins_at(const Geometry& g, const Shape& tensor, const Limit& limit, std::int64_t first_bad) {
  if (limit.index >= tensor.elements() || first_bad == 0) return false;
  if (&tensor == &g.output()) {
    constexpr std::int64_t kTile = 1 << 16;
    return first_bad >= limit.index - kTile && first_bad <= limit.index + tensor.outer_stride();
  }
  if (g.pass == Pass::wgrad || (&tensor == &g.w && g.pass == Pass::dgrad)) return false;
  const Place bad = g.output().place(first_bad);
  const std::int64_t crossing = limit.index / tensor.outer_stride();
  const std::int64_t distance = (&tensor == &g.w ? bad.channel : bad.outer) - crossing;
  return crossing > 0 && (distance == 0 || distance == 1);
}

std::string boundary_at(const Geometry& g, std::int64_t first_bad) {
  for (const Shape* tensor : {&g.output(), &g.x, &g.y, &g.w}) {
    for (const Limit& limit : limits_of(g.format)) {
      if (begins_at(g, *tensor, limit, first_bad)) return limit.name;
    }
  }
  return {};
}

const char* largest_limit_passed(const Geometry& g) {
  const std::int64_t elements = std::max({g.x.elements(), g.w.elements(), g.y.elements()});
  for (const Limit& limit : limits_of(g.format)) {
    if (elements > limit.index) return limit.name;
  }
  return nullptr;
}

double relative_l2(const Tally& tally) {
  if (tally.non_finite > 0) return kInfinity;
  return tally.error_squares == 0 ? 0 : std::sqrt(tally.error_squares / tally.reference_squares);
}

Diagnosis diagnose(const Geometry& geometry, const Evidence& evidence) {
  const Tally& tally = evidence.tally;
  Diagnosis diagnosis{.bad_share = static_cast<double>(tally.bad) / static_cast<double>(tally.compared),
                      .unwritten = tally.unwritten,
                      .guard_bytes = evidence.guard_bytes};
  if (!evidence.elements_pass()) {
    diagnosis.first_bad_index = tally.first_bad();
    diagnosis.boundary = boundary_at(geometry, tally.first_bad());
  }
  // Arithmetic on the poisoned workspace can yield the very NaN that outputs are prefilled with.
  if (evidence.with_zeroed_workspace && !evidence.passed_later) {
    diagnosis.unwritten = std::min(tally.unwritten, evidence.with_zeroed_workspace->unwritten);
  }
  if (tally.reference_squares > 0) diagnosis.scale = tally.products / tally.reference_squares;
  return diagnosis;
}

// Noise that has nothing to do with the reference moves the fitted scale too, by about its standard error.
bool is_scaled(const Tally& tally, double scale) {
  const double shift = std::abs(scale - 1);
  const double residual = std::max(tally.error_squares / tally.reference_squares - shift * shift, 0.0);
  return shift >= 0.01 && shift > 4 * std::sqrt(residual / static_cast<double>(tally.compared));
}

std::string describe_elements(const Geometry& geometry, const Evidence& evidence,
                              const Diagnosis& diagnosis) {
  const Tally& tally = evidence.tally;
  std::string text = fmt::format("{} of {} {}elements ({:.3g}%) {} wrong", tally.bad, tally.compared,
                                 evidence.method == CheckMethod::sampled ? "sampled " : "",
                                 100 * diagnosis.bad_share, tally.bad == 1 ? "is" : "are");
  if (tally.bad == 0) text = "the sampled elements pass, but others are wrong";
  text += fmt::format(", the first at index {}", tally.first_bad());
  if (!diagnosis.boundary.empty()) return text + ", where a tensor crosses " + diagnosis.boundary;
  if (const char* limit = largest_limit_passed(geometry)) return text + "; a tensor is above " + limit;
  return text;
}

std::string describe(const Geometry& geometry, const Evidence& evidence, const Diagnosis& diagnosis) {
  const Tally& tally = evidence.tally;
  std::vector<std::string> parts;
  if (!evidence.elements_pass()) {
    parts.push_back(describe_elements(geometry, evidence, diagnosis));
    if (tally.error_squares > kGuardSized * kGuardSized) {
      parts.emplace_back("some are as huge as the guard zones' values, which suggests a read out of bounds");
    } else if (diagnosis.scale && is_scaled(tally, *diagnosis.scale)) {
      parts.push_back(fmt::format("the output is {:.2f} of the reference", *diagnosis.scale));
    } else if (tally.non_finite == 0) {
      parts.push_back(fmt::format("the relative L2 error is {:.2g}", relative_l2(tally)));
    }
  }
  if (diagnosis.unwritten > 0) parts.push_back(fmt::format("{} left unwritten", diagnosis.unwritten));
  if (tally.non_finite > diagnosis.unwritten) {
    parts.push_back(fmt::format("{} NaN or infinite", tally.non_finite - diagnosis.unwritten));
  }
  if (evidence.passed_later) {
    parts.emplace_back("a later launch on the same inputs passed, which suggests a race");
  } else if (evidence.with_zeroed_workspace && is_clean(*evidence.with_zeroed_workspace)) {
    parts.emplace_back("the solver reads stale workspace, since it passes when that is zeroed");
  }
  if (evidence.overwrote_input) parts.emplace_back("the solver overwrote an input tensor");
  if (evidence.guard_bytes > 0) {
    parts.push_back(
        fmt::format("{} bytes were written outside the output and workspace", evidence.guard_bytes));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace

void judge(const Geometry& geometry, const Evidence& evidence, Result& result) {
  const Tally& tally = evidence.tally;
  result.error = NumericalError{Metric::rel_l2, relative_l2(tally)};
  result.check =
      Check{.method = evidence.method,
            .share = static_cast<double>(tally.compared) / static_cast<double>(geometry.output().elements()),
            .worst = tally.worst};
  if (tally.non_finite > 0) result.check->worst = kInfinity;
  if (evidence.passes()) return;
  result.status = Status::wrong;
  result.diagnosis = diagnose(geometry, evidence);
  result.detail = describe(geometry, evidence, *result.diagnosis);
}

}  // namespace convwatch::agent
