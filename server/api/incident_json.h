#pragma once

#include "server/http/caller.h"
#include "server/store/incidents/incident_reader.h"
#include "server/support/json_writer.h"

// Both read what the record lacks from the database, and name only targets that the caller may see.
namespace convwatch::server {

// As an item of a list.
void write_incident(JsonWriter& json, db::Connection& db, const Caller& caller,
                    const IncidentRecord& incident);

// With its explanation, findings and log.
void write_incident_detail(JsonWriter& json, db::Connection& db, const Caller& caller,
                           const IncidentRecord& incident);

}  // namespace convwatch::server
