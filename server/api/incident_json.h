#pragma once

#include "server/http/message.h"
#include "server/store/incidents/incident_reader.h"
#include "server/support/json_writer.h"

// Both read what a record lacks from the database, and name only targets that the caller may see.
namespace convwatch::server {

// As the items of a list.
void write_incidents(JsonWriter& json, db::Connection& db, const Caller& caller,
                     std::vector<IncidentRecord> incidents);

// With its explanation, findings and log. Returns its version_of().
std::string write_incident_detail(JsonWriter& json, db::Connection& db, const Request& request,
                                  IncidentRecord incident);

}  // namespace convwatch::server
