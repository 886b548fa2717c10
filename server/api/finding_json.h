#pragma once

#include "server/store/findings/finding_record.h"
#include "server/support/json_writer.h"

namespace convwatch::server {

std::string finding_json(const FindingRecord& record);

// The same as members of an open object.
void write_finding_fields(JsonWriter& json, const FindingRecord& record);

}  // namespace convwatch::server
