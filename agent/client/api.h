#pragma once

#include <map>

#include "agent/client/answers.h"
#include "agent/client/http.h"

// The REST routes that the agent calls. Lists are followed to their last page. All throw ServerError.
namespace convwatch::agent::api {

Receipt submit(const Http& server, std::string_view run_json);
Incident incident(const Http& server, std::int64_t id);
std::vector<Finding> unresolved_findings(const Http& server, const std::string& target);
// Of the newest build that has the run's target, branch and label.
std::vector<SuiteStep> newest_steps(const Http& server, const Run& run);
// Each target's name, with the former ones that still lead to it.
std::map<std::string, std::vector<std::string>> targets(const Http& server);
// Globs of the only targets that the token may read; empty if it may read all.
std::vector<std::string> read_limits(const Http& server);
std::vector<HistoryPoint> history(const Http& server, const Query& query);

// Base and head.
std::pair<ComparedRun, ComparedRun> compare(const Http& server, const Query& query);

}  // namespace convwatch::agent::api
