#include "agent/client/views.h"

#include "agent/client/answer_reading.h"
#include "protocol/fault.h"

namespace convwatch::agent::api {
namespace {

Timestamp date_in(const json& object, const char* name) {
  return parse_timestamp(text(object, name), name);
}

std::optional<double> number_in(const json& object, const char* name) {
  const json* field = find(object, name);
  return field != nullptr ? std::optional(field->get<double>()) : std::nullopt;
}

ListedBuild read_build(const json& object) {
  ListedBuild build{text(object, "label"), date_in(object, "date")};
  for (const json& suite : object.at("suites")) {
    build.suites.push_back({.suite = text(suite, "suite"),
                            .step = {suite.at("step_ms").get<double>(), number_in(suite, "change")},
                            .complete = suite.at("complete").get<bool>(),
                            .failed = count_in(suite, "failed"),
                            .verdict = parse_enum<Verdict>(text(suite, "verdict"), "verdict"),
                            .standing = count_in(suite, "standing"),
                            .run = text(suite, "run")});
  }
  return build;
}

ListedRun read_run(const json& object) {
  const json& build = object.at("build");
  const json& baseline = object.at("baseline");
  ListedRun run{
      .id = text(object, "id"),
      .suite = text(object, "suite"),
      .partial = object.at("partial").get<bool>(),
      .correct = count_in(object.at("statuses"), "ok"),
      .baseline = {text(baseline, "build"), count_in(baseline, "compared"), count_in(baseline, "results")}};
  run.baseline.branch = baseline.value("branch", run.baseline.branch);
  if (const json* shard = find(object, "shard"))
    run.shard = Shard::of(shard->at("index").get<std::int64_t>(), shard->at("count").get<std::int64_t>());
  run.wrong_or_crashed =
      count_in(object.at("statuses"), "wrong") + count_in(object.at("statuses"), "crashed");
  run.base_unknown = object.value("base_unknown", false);
  run.build.label = text(build, "label");
  run.build.commit = text(build, "commit");
  run.build.date = date_in(build, "date");
  for (const auto& status : object.at("statuses").items()) {
    if (is_fault(find_enum<Status>(status.key()).value_or(Status::error)))
      run.faults += status.value().get<std::size_t>();
  }
  return run;
}

std::optional<ResultSummary> read_side(const json& finding, const char* name) {
  const json* side = find(finding, name);
  if (side == nullptr) return std::nullopt;
  ResultSummary reading{.status = parse_enum<Status>(text(*side, "status"), "status"),
                        .time_ms = number_in(*side, "time_ms")};
  if (const json* solver = find(*side, "solver")) reading.solver.id = text(*solver, "id");
  return reading;
}

}  // namespace

std::vector<ListedBuild> builds_since(const Http& server, const std::string& target, Timestamp since) {
  std::vector<ListedBuild> builds;
  const auto enough = [&] { return !builds.empty() && builds.back().date < since; };
  const auto read = [&](const json& page) {
    for (const json& build : page.at("builds")) {
      if (!enough()) builds.push_back(read_build(build));
    }
  };
  for_each_page(server, "/api/v1/builds", {{"target", target}, {"limit", "10"}}, read, enough);
  return builds;
}

std::vector<ListedBuild> builds_labelled(const Http& server, const std::string& target,
                                         const std::string& branch, const std::string& label) {
  std::vector<ListedBuild> builds;
  const Query query{{"target", target}, {"branch", branch}, {"label", label}, {"limit", "10"}};
  read_answer(server, server.get("/api/v1/builds", query), [&](const json& page) {
    for (const json& build : page.at("builds")) builds.push_back(read_build(build));
  });
  return builds;
}

std::vector<ListedRun> recent_runs(const Http& server, const std::string& target, const std::string& branch) {
  std::vector<ListedRun> runs;
  const Query query{{"target", target}, {"branch", branch}, {"limit", "5000"}};
  read_answer(server, server.get("/api/v1/runs", query), [&](const json& page) {
    for (const json& run : page.at("runs")) {
      if (!run.at("excluded").get<bool>()) runs.push_back(read_run(run));
    }
  });
  return runs;
}

std::vector<ListedFinding> findings_of(const Http& server, const std::string& run) {
  std::vector<ListedFinding> findings;
  for_each_page(server, "/api/v1/findings", {{"run", run}}, [&](const json& page) {
    for (const json& finding : page.at("findings")) {
      findings.push_back({.id = finding.at("id").get<std::int64_t>(),
                          .kind = text(finding, "kind"),
                          .problem = text(finding, "problem"),
                          .layer = text(finding, "layer"),
                          .regression = is_regression(text(finding, "kind")),
                          .fixed = text(finding, "state") == "fixed",
                          .confirmed = text(finding, "confidence") == "confirmed",
                          .before = read_side(finding, "before"),
                          .after = read_side(finding, "after")});
    }
  });
  return findings;
}

std::vector<ListedIncident> incidents_of(const Http& server, const std::string& target) {
  std::vector<ListedIncident> incidents;
  for_each_page(server, "/api/v1/incidents", {{"target", target}, {"limit", "1000"}}, [&](const json& page) {
    for (const json& object : page.at("incidents")) {
      ListedIncident& incident = incidents.emplace_back();
      incident.state = text(object, "state");
      incident.summary = text(object, "summary");
      incident.id = object.at("id").get<std::int64_t>();
      incident.url = server.link("/incidents/", std::to_string(incident.id));
      for (const json& twin : object.value("twins", json::array()))
        incident.twins.push_back(twin.at("id").get<std::int64_t>());
      incident.target = target;
      incident.branch = text(object, "branch");
      incident.cost_ms =
          number_in(object, "former_cost_ms").value_or(number_in(object, "cost_ms").value_or(0));
      incident.confirmed = text(object, "confidence") == "confirmed";
      incident.first_bad = text(object, "first_bad");
      incident.began = date_in(object, "date");
      if (find(object, "fixed_date") != nullptr) incident.fixed = date_in(object, "fixed_date");
      incident.ticket = text(object, "ticket");
    }
  });
  return incidents;
}

std::vector<NightlySuite> nightly_suites(const Http& server, const std::string& target) {
  std::vector<NightlySuite> suites;
  for_each_page(server, "/api/v1/night", {{"target", target}}, [&](const json& page) {
    for (const json& suite : page.at("suites"))
      suites.push_back({text(suite, "suite"), suite.at("retired").get<bool>(), date_in(suite, "date")});
  });
  return suites;
}

}  // namespace convwatch::agent::api
