#pragma once

#include <string>

#include "agent/pairing/verdict.h"
#include "agent/report/page.h"

// The answer of `ab`. The experiment's first model is the whole of it; any others are its suites.
namespace convwatch::agent {

// "3.0% ± 0.3% faster", "12.4x slower (11.9x to 12.9x)" or "the same (+0.1% ± 0.2%)".
std::string paired_label(const PairedRatio& paired, pairing::Outcome outcome);

// Lists up to `top` of the layers that are not the same.
void report_pairing(Page& page, const pairing::Experiment& experiment, const pairing::Answer& answer,
                    std::size_t top);

std::string pairing_json(const pairing::Experiment& experiment, const pairing::Answer& answer);

}  // namespace convwatch::agent
