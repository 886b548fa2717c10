#include "agent/worker/verify/diagnosis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "protocol/coarse.h"
#include "protocol/fields/outputs.h"
#include "protocol/unverified.h"

namespace convwatch::agent {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// No sum of inputs comes near this, and a guard zone read as fp32 or bf16 is far above it.
constexpr double kGuardSized = 1e25;

// An error of this many times a plain sum's is worth a word, even where the solver's method explains it.
constexpr double kCoarseRatio = 100;

// Why the checks say nothing about the solver; empty if they do.
std::string what_went_unchecked(const Operands& operands, const Inspection& inspection) {
  if (std::ranges::none_of(operands, &Operand::is_checked)) return "the case has no output";
  for (const Operand& operand : operands) {
    if (!operand.is_checked()) continue;
    const auto output = std::ranges::find(inspection.outputs, operand.name, &OutputCheck::name);
    if (output == inspection.outputs.end()) return operand.name + " has no check";
    const Tally& tally = output->tally;
    const std::int64_t meant = output->method == CheckMethod::full ? operand.elements : output->samples;
    if (meant == 0 || tally.compared != meant) {
      return fmt::format("the check compared {} of {} elements of {}", tally.compared, meant, operand.name);
    }
    if (tally.scanned != operand.elements) {
      return fmt::format("the check scanned {} of {} elements of {}", tally.scanned, operand.elements,
                         operand.name);
    }
    // Any value is within an infinite reference's tolerance.
    if (is_clean(tally) && !std::isfinite(tally.reference_squares)) {
      return "the reference of " + operand.name + " is not finite";
    }
  }
  return inspection.had_inputs ? "" : "the device did not fill the inputs";
}

double worst_of(const OutputCheck& output) {
  if (output.tally.non_finite > 0) return kInfinity;
  return output.tally.worst;
}

Diagnosis diagnose(const Inspection& inspection, const OutputCheck& output) {
  const Tally& tally = output.tally;
  Diagnosis diagnosis{.bad_share = static_cast<double>(tally.bad) / static_cast<double>(tally.compared),
                      .boundary = output.boundary,
                      .unwritten = tally.unwritten,
                      .guard_bytes = inspection.guard_bytes};
  if (!is_clean(tally)) diagnosis.first_bad_index = tally.first_bad();
  // Arithmetic on the poisoned workspace can yield the very NaN that outputs are prefilled with.
  if (inspection.with_zeroed_workspace && !inspection.passed_later) {
    for (const OutputCheck& again : *inspection.with_zeroed_workspace) {
      if (again.name == output.name) diagnosis.unwritten = std::min(tally.unwritten, again.tally.unwritten);
    }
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

std::string describe_elements(const OutputCheck& output, const Diagnosis& diagnosis) {
  const Tally& tally = output.tally;
  std::string text = fmt::format("{} of {} {}elements ({:.3g}%) {} wrong", tally.bad, tally.compared,
                                 output.method == CheckMethod::sampled ? "sampled " : "",
                                 100 * diagnosis.bad_share, tally.bad == 1 ? "is" : "are");
  if (tally.bad == 0) text = "the sampled elements pass, but others are wrong";
  text += fmt::format(", the first at index {}", tally.first_bad());
  if (!diagnosis.boundary.empty()) return text + ", where a tensor crosses " + diagnosis.boundary;
  return output.limit_passed.empty() ? text : text + "; a tensor is above " + output.limit_passed;
}

std::string describe_others(const Inspection& inspection, const OutputCheck& output) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string_view> names;
  for (const OutputCheck& other : inspection.outputs) {
    if (&other != &output && !is_clean(other.tally)) names.push_back(other.name);
  }
  if (names.empty()) return {};
  const std::size_t named = std::min(names.size(), kMostNamed);
  return fmt::format("{}{} {} wrong too", fmt::join(std::span(names).first(named), ", "),
                     named < names.size() ? fmt::format(" and {} more", names.size() - named) : "",
                     names.size() == 1 ? "is" : "are");
}

std::string describe(const Inspection& inspection, const OutputCheck& output, const Diagnosis& diagnosis) {
  const Tally& tally = output.tally;
  std::vector<std::string> parts;
  if (!is_clean(tally)) {
    parts.push_back((inspection.outputs.size() > 1 ? output.name + ": " : "") +
                    describe_elements(output, diagnosis));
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
  if (std::string others = describe_others(inspection, output); !others.empty())
    parts.push_back(std::move(others));
  if (inspection.passed_first) {
    parts.emplace_back("this is the last timed launch, and the first passed, which suggests a race");
  } else if (inspection.passed_later) {
    parts.emplace_back("a later launch on the same inputs passed, which suggests a race");
  } else if (inspection.with_zeroed_workspace && is_clean(*inspection.with_zeroed_workspace)) {
    parts.emplace_back("the solver reads stale workspace, since it passes when that is zeroed");
  }
  if (inspection.overwrote_input) parts.emplace_back("the solver overwrote an input tensor");
  if (inspection.guard_bytes > 0) {
    parts.push_back(
        fmt::format("{} bytes were written outside the output and workspace", inspection.guard_bytes));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

// One output is the result itself, and needs no report of its own.
std::vector<OutputReport> report_apart(std::span<const OutputCheck> outputs) {
  std::vector<OutputReport> reports;
  if (outputs.size() < 2) return reports;
  for (const OutputCheck& output : outputs) {
    const Tally& tally = output.tally;
    OutputReport& report = reports.emplace_back(OutputReport{output.name, relative_l2(tally)});
    if (is_clean(tally)) continue;
    report.status = Status::wrong;
    if (tally.non_finite > 0 || tally.reference_squares == 0) continue;
    if (const double scale = tally.products / tally.reference_squares; is_scaled(tally, scale))
      report.scale = scale;
  }
  return reports;
}

std::string remark_on_accuracy(std::span<const OutputCheck> outputs) {
  double ratio = 0;
  for (const OutputCheck& output : outputs) {
    if (output.healthy_error > 0) ratio = std::max(ratio, relative_l2(output.tally) / output.healthy_error);
  }
  return ratio < kCoarseRatio ? "" : fmt::format("{}{:.0f} times the error of a plain sum", kCoarse, ratio);
}

}  // namespace

bool is_clean(std::span<const OutputCheck> outputs) {
  return std::ranges::all_of(outputs, [](const OutputCheck& output) { return is_clean(output.tally); });
}

void judge(const Operands& operands, const Inspection& inspection, Result& result) {
  if (const std::string cause = what_went_unchecked(operands, inspection); !cause.empty()) {
    result.status = Status::error;
    result.detail = std::string(kNotVerified) + cause;
    result.time_ms.clear();
    return;
  }
  set_outputs(result, report_apart(inspection.outputs));
  // The worst output speaks for all, since one norm over all of them would dilute a fault in a small one.
  NumericalError& error = result.error.emplace();
  Check& check = result.check.emplace();
  std::int64_t compared = 0;
  std::int64_t elements = 0;
  for (const OutputCheck& output : inspection.outputs) {
    error.value = std::max(relative_l2(output.tally), error.value);
    check.worst = std::max(check.worst, worst_of(output));
    if (output.method == CheckMethod::sampled) check.method = CheckMethod::sampled;
    compared += output.tally.compared;
    elements += output.tally.scanned;
  }
  check.share = static_cast<double>(compared) / static_cast<double>(elements);
  if (is_clean(inspection.outputs) && inspection.guard_bytes == 0 && !inspection.overwrote_input) {
    result.detail = remark_on_accuracy(inspection.outputs);
    return;
  }

  const auto badness = [](const OutputCheck& output) {
    return std::pair(!is_clean(output.tally), worst_of(output));
  };
  const OutputCheck& worst = *std::ranges::max_element(inspection.outputs, {}, badness);
  result.status = Status::wrong;
  result.diagnosis = diagnose(inspection, worst);
  result.detail = describe(inspection, worst, *result.diagnosis);
}

}  // namespace convwatch::agent
