#include "server/detect/observation.h"

#include <algorithm>
#include <cmath>

#include "protocol/statistics.h"
#include "server/detect/hash.h"

namespace convwatch::server {
namespace {

// For normal samples: the standard deviation over the median absolute deviation, and the standard error of
// a median over that of a mean.
constexpr double kSigmaPerMad = 1.4826;
constexpr double kMedianError = 1.2533;

double median_or_zero(const std::vector<double>& samples) {
  return samples.empty() ? 0 : median(samples);
}

// The standard error of the samples' median, `middle`, as a share of it; 0 for fewer than three samples.
double relative_spread(const std::vector<double>& samples, double middle) {
  if (samples.size() < 3) return 0;
  std::vector<double> deviations(samples.size());
  std::ranges::transform(samples, deviations.begin(), [&](double ms) { return std::abs(ms / middle - 1); });
  return kMedianError * kSigmaPerMad * median(deviations) / std::sqrt(static_cast<double>(samples.size()));
}

}  // namespace

std::uint32_t device_tag(std::string_view device_id) {
  return device_id.empty() ? 0 : std::max(hash_bytes(device_id), 1U);
}

bool is_shared(const StringMap& conditions) {
  return conditions.contains("other_users") || conditions.contains("other_processes");
}

bool is_unproven(Status status, const std::optional<NumericalError>& error) {
  return status == Status::ok ? !error : status != Status::wrong && status != Status::unsupported;
}

Observation observe(const Result& result, std::uint32_t device) {
  const double middle = median_or_zero(result.time_ms);
  Observation seen{.status = result.status,
                   .solver = result.solver,
                   .time_ms = middle,
                   .spread = relative_spread(result.time_ms, middle),
                   .error = result.error,
                   .device = device,
                   .shared = is_shared(result.conditions),
                   .has_candidates = !result.candidates.empty()};
  if (const std::optional<Control> control = control_of(result)) seen.control = control->layer;
  for (const Measurement& candidate : result.candidates) {
    if (is_unproven(candidate.status, candidate.error))
      seen.unproven_candidates.push_back({candidate.solver.id, candidate.status});
    const double time_ms = median_or_zero(candidate.time_ms);
    if (candidate.status == Status::wrong) {
      seen.wrong_candidates.push_back({candidate.solver, time_ms, candidate.error});
    } else if (candidate.status == Status::ok && time_ms > 0 &&
               (!seen.best_candidate || time_ms < seen.best_candidate->time_ms)) {
      seen.best_candidate = {candidate.solver, time_ms, candidate.error};
    }
  }
  return seen;
}

}  // namespace convwatch::server
