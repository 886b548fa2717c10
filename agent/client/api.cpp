#include "agent/client/api.h"

#include <cmath>

#include "agent/client/answer_reading.h"

namespace convwatch::agent::api {
namespace {

std::string link(const Http& server, const json& object, const char* name) {
  const std::string url = text(object, name);
  return url.starts_with('/') ? server.url() + url : url;
}

Finding read_finding(const json& object) {
  Finding finding;
  if (const json* id = find(object, "id")) finding.id = id->get<std::int64_t>();
  if (const json* id = find(object, "incident")) finding.incident = id->get<std::int64_t>();
  finding.kind = text(object, "kind");
  finding.problem = text(object, "problem");
  finding.summary = text(object, "summary");
  if (const json* branch = find(object, "branch")) branch->get_to(finding.branch);
  finding.first_bad = text(object, "first_bad");
  finding.regression = is_regression(finding.kind);
  const std::string state = text(object, "state");
  finding.open = state == "open" || state == "acknowledged";
  finding.confirmed = text(object, "confidence") == "confirmed";
  if (const json* ratio = find(object, "ratio")) ratio->get_to(finding.ratio);
  const auto solver = [&](const char* side) {
    const json* reading = find(object, side);
    const json* named = reading != nullptr ? find(*reading, "solver") : nullptr;
    return named != nullptr ? text(*named, "id") : "";
  };
  if (solver("before") != solver("after")) finding.left_solver = solver("before");
  return finding;
}

Caveats read_caveats(const Http& server, const json& answer) {
  Caveats caveats{.standing = count_in(answer, "standing"),
                  .findings_left_out = count_in(answer, "findings_left_out"),
                  .findings_url = link(server, answer, "findings_url")};
  if (const json* warnings = find(answer, "warnings")) warnings->get_to(caveats.warnings);
  if (const json* baseline = find(answer, "baseline")) {
    caveats.baseline = {text(*baseline, "build"), count_in(*baseline, "compared"),
                        count_in(*baseline, "results")};
    if (const json* branch = find(*baseline, "branch")) branch->get_to(caveats.baseline->branch);
  }
  caveats.base_unknown = answer.value("base_unknown", false);
  caveats.tracked = answer.value("tracked", false);
  for (const json& ms : answer.value("baseline_ms", json::array()))
    caveats.baseline_ms.push_back(ms.is_null() ? std::nullopt : std::optional(ms.get<double>()));
  return caveats;
}

// `about` names the problem and the layer.
ResultSummary read_reading(const json& object, const json& about) {
  ResultSummary reading{.problem = text(about, "problem"), .layer = text(about, "layer")};
  if (const json* count = find(about, "count")) reading.count = count->get<std::int64_t>();
  reading.status = parse_enum<Status>(text(object, "status"), "status");
  if (const json* solver = find(object, "solver")) {
    reading.solver = {text(*solver, "id"), text(*solver, "name"), text(*solver, "config")};
  }
  if (const json* time = find(object, "time_ms")) reading.time_ms = time->get<double>();
  if (const json* error = find(object, "error")) {
    const json* value = find(*error, "value");
    reading.error = {parse_enum<Metric>(text(*error, "metric"), "metric"),
                     value != nullptr ? value->get<double>() : HUGE_VAL};
  }
  return reading;
}

void read_side(const json& page, const std::string& side, const std::string& other, ComparedRun& run) {
  const json& header = page.at(side);
  run.name = text(header, "target") + " " + text(header.at("build"), "label");
  if (const std::string branch = text(header, "branch"); !branch.empty() && branch != kMainBranch)
    run.name += " of " + branch;
  run.environment = header.value("environment", StringMap());
  for (const json& layer : page.at("layers")) {
    const json* reading = find(layer, side.c_str());
    if (reading == nullptr) continue;
    ResultSummary& result = run.results.emplace_back(read_reading(*reading, layer));
    result.suite = text(layer, "suite");
    if (const json* kernels = find(layer, (side + "_kernels").c_str()))
      result.kernels = parse_kernels(kernels->dump());
  }
  run.own_suites.clear();
  for (const json& suite : page.value("suites", json::array())) {
    if (suite.at(other + "_run").is_null()) run.own_suites.push_back(text(suite, "suite"));
    run.missing_shards.merge(suite.value(side + "_missing_shards", std::set<std::string>()));
  }
}

}  // namespace

Receipt submit(const Http& server, std::string_view run_json) {
  Receipt receipt;
  read_answer(server, server.post("/api/v1/runs?baseline=true", run_json), [&](const json& answer) {
    receipt.url = link(server, answer, "url");
    receipt.caveats = read_caveats(server, answer);
    if (const json* name = find(answer, "renamed_to")) receipt.renamed_to = name->get<std::string>();
    receipt.verdict = parse_enum<Verdict>(text(answer, "verdict"), "verdict");
    for (const json& finding : answer.at("findings")) receipt.findings.push_back(read_finding(finding));
  });
  return receipt;
}

Incident incident(const Http& server, std::int64_t id) {
  const std::string path = "/incidents/" + std::to_string(id);
  Incident incident;
  read_answer(server, server.get("/api/v1" + path), [&](const json& answer) {
    incident = {text(answer, "state"), text(answer, "summary"), server.url() + path};
    for (const json& each : answer.value("suites", json::array()))
      incident.suites.push_back(text(each, "suite"));
  });
  return incident;
}

std::vector<Finding> unresolved_findings(const Http& server, const std::string& target) {
  std::vector<Finding> findings;
  const Query query{{"target", target}, {"state", "open,acknowledged"}};
  for_each_page(server, "/api/v1/findings", query, [&](const json& page) {
    for (const json& finding : page.at("findings")) findings.push_back(read_finding(finding));
  });
  return findings;
}

std::vector<SuiteStep> newest_steps(const Http& server, const Run& run) {
  std::vector<SuiteStep> steps;
  const Query query{
      {"target", run.target}, {"branch", run.branch}, {"label", run.build.label}, {"limit", "1"}};
  read_answer(server, server.get("/api/v1/builds", query), [&](const json& page) {
    for (const json& build : page.at("builds")) {
      for (const json& suite : build.at("suites")) {
        StepTime step{suite.at("step_ms").get<double>()};
        if (const json* change = find(suite, "change")) step.change = change->get<double>();
        steps.push_back({text(suite, "suite"), text(suite, "run"), step});
      }
    }
  });
  return steps;
}

std::map<std::string, std::vector<std::string>> targets(const Http& server) {
  std::map<std::string, std::vector<std::string>> names;
  for_each_page(server, "/api/v1/targets", {}, [&](const json& page) {
    for (const json& target : page.at("targets"))
      names[text(target, "name")] = target.value("former_names", std::vector<std::string>());
  });
  return names;
}

std::vector<std::string> read_limits(const Http& server) {
  std::vector<std::string> globs;
  read_answer(server, server.get("/api/v1/whoami"), [&](const json& caller) {
    if (caller.value("private_reads", false)) caller.at("targets").get_to(globs);
  });
  return globs;
}

std::vector<HistoryPoint> history(const Http& server, const Query& query) {
  std::vector<HistoryPoint> points;
  for_each_page(server, "/api/v1/history", query, [&](const json& page) {
    for (const json& point : page.at("points")) {
      points.push_back({text(point, "build"), text(point, "date"), read_reading(point, point)});
    }
  });
  return points;
}

std::pair<ComparedRun, ComparedRun> compare(const Http& server, const Query& query) {
  std::pair<ComparedRun, ComparedRun> sides;
  for_each_page(server, "/api/v1/compare", query, [&](const json& page) {
    read_side(page, "base", "head", sides.first);
    read_side(page, "head", "base", sides.second);
  });
  return sides;
}

}  // namespace convwatch::agent::api
