#pragma once

#include "server/http/json_writer.h"
#include "server/store/finding_record.h"

namespace convwatch::server {

void write_finding(JsonWriter& json, const FindingRecord& record);

// The same as members of an open object.
void write_finding_fields(JsonWriter& json, const FindingRecord& record);

}  // namespace convwatch::server
