#pragma once

#include <string>

#include "server/detect/thresholds.h"
#include "server/store/incidents/triage_store.h"

// Request bodies in which people decide something. Both throw an InputError that names the field, also for an
// unknown one: a misspelt field would silently decide something else.
namespace convwatch::server {

Triage parse_triage(const std::string& body);
ThresholdOverride parse_override(const std::string& body);

}  // namespace convwatch::server
