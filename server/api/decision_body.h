#pragma once

#include <string>

#include "server/detect/thresholds.h"
#include "server/tracking/incidents/incidents.h"

// Request bodies in which people decide something. Both throw an InputError that names the field.
namespace convwatch::server {

Decision parse_decision(const std::string& text);  // only its triage and `with_twins`
ThresholdOverride parse_override(const std::string& text);

}  // namespace convwatch::server
