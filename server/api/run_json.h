#pragma once

#include <optional>

#include "protocol/comparison.h"
#include "server/support/json_writer.h"
#include "server/tracking/views/assessment.h"

// The JSON that the routes for runs and series share.
namespace convwatch::server {

void write_solver(JsonWriter& json, const Solver& solver);

// Members of an open object: status, time_ms, solver and error, each null where absent.
void write_reading_fields(JsonWriter& json, Status status, std::optional<double> time_ms,
                          const Solver& solver, const std::optional<NumericalError>& error);

// A reading as an object, or null.
void write_reading(JsonWriter& json, const ResultSummary* result);

// Members of an open object: the run without its environment and results.
void write_run_fields(JsonWriter& json, const AssessedRun& run);

// A member of an open object, unless there are none.
void write_shards(JsonWriter& json, std::string_view name, const std::vector<Shard>& shards);

// Members of an open object: `standing` and `baseline`.
void write_standing(JsonWriter& json, std::size_t standing, const RunBaseline& baseline, std::size_t results);

}  // namespace convwatch::server
