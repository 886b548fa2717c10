#pragma once

#include <string>

#include "server/detect/thresholds.h"
#include "server/store/incidents/triage_store.h"

// Request bodies in which people decide something. Both throw an InputError that names the field.
namespace convwatch::server {

Triage parse_triage(const std::string& text);
ThresholdOverride parse_override(const std::string& text);

}  // namespace convwatch::server
