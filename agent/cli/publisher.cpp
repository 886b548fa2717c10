#include "agent/cli/publisher.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "agent/cli/console.h"
#include "agent/client/files.h"
#include "agent/report/benchmark_json.h"
#include "agent/report/cells.h"
#include "agent/report/junit.h"
#include "agent/report/night_report.h"
#include "agent/report/run_report.h"
#include "protocol/run_json.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMarkdownRows = 200;

void prepare_folder(const std::string& path) {
  if (path.empty() || path == "-") return;
  std::error_code error;
  if (!fs::is_directory(path, error) && (path.ends_with(".json") || !fs::create_directories(path, error))) {
    throw InputError("--out: several suites need a folder, or - for a line of JSON each; " + excerpt(path) +
                     (path.ends_with(".json") ? " names a file" : " cannot be made: " + error.message()));
  }
  require_writable(fs::path(path) / "run.json", "--out");
}

// One that no other suite has taken.
std::string file_name(std::string_view suite, std::set<std::string>& taken) {
  constexpr std::size_t kLongestStem = 200;
  std::string stem = one_line(clean_text(suite, kLongestStem));
  std::ranges::replace(stem, '/', '-');
  std::string name = stem + ".json";
  for (int copy = 2; !taken.insert(name).second; ++copy) name = stem + "-" + std::to_string(copy) + ".json";
  return name;
}

}  // namespace

Http connect(const ServerOptions& server) {
  const char* token = std::getenv("CONVWATCH_TOKEN");
  return {{server.url, token != nullptr ? token : "", server.ca_file}, interrupted()};
}

Publisher::Publisher(Destination destination, Scope scope)
    : destination_(std::move(destination)), gate_(destination_.fail_on, say) {
  scope == Scope::night ? prepare_folder(destination_.out) : require_writable(destination_.out, "--out");
  require_writable(destination_.benchmark_json, "--benchmark-json");
  require_writable(destination_.markdown, "--markdown");
  require_writable(destination_.junit, "--junit");
  if (destination_.server.url.empty()) return;
  gate_.use_server(connect(destination_.server), destination_.spool, destination_.retries, interrupted());
}

void Publisher::show(std::string_view text) const {
  const bool taken = destination_.out == "-" || destination_.benchmark_json == "-" ||
                     destination_.markdown == "-" || destination_.junit == "-";
  (taken ? std::cerr : std::cout) << text << std::flush;
}

void Publisher::write_document(const std::string& path, std::string_view json) {
  if (gate_.attempt([&] { write_file(path, json); }) || gate_.has_server()) return;
  say("the run follows on standard output");
  print(json);
}

void Publisher::write_benchmark_json(const Run& run) {
  if (!destination_.benchmark_json.empty())
    gate_.attempt([&] { write_file(destination_.benchmark_json, benchmark_json(run)); });
}

void Publisher::write_files(const Run& run, std::string_view json) {
  if (!destination_.out.empty()) write_document(destination_.out, json);
  write_benchmark_json(run);
}

const JudgedRun& Publisher::judge(Run run, std::string_view json, const Gate::Rerun& rerun) {
  std::vector<Run> one;
  one.push_back(std::move(run));
  return gate_.judge(std::move(one), std::array{json}, rerun).front();
}

void Publisher::publish(Run run, std::string_view json, std::string_view shown) {
  write_files(run, json);
  show(shown);
  show_verdict(judge(std::move(run), json, {}));
}

void Publisher::publish(Run run, std::string_view json, const Describe& describe, const Gate::Rerun& rerun) {
  write_files(run, json);
  const JudgedRun& judged = judge(std::move(run), json, rerun);
  show(describe(judged));
  show_verdict(judged);
}

void Publisher::publish_night(std::vector<Run> runs, const Run& all, std::string_view shown,
                              const Gate::Rerun& rerun) {
  std::vector<std::string> documents;
  std::set<std::string> taken;
  for (const Run& run : runs) {
    const std::string& json = documents.emplace_back(to_json(run));
    if (destination_.out == "-") {
      std::string line = json;
      std::erase(line, '\n');
      write_document("-", line + "\n");
    } else if (!destination_.out.empty()) {
      write_document(fs::path(destination_.out) / file_name(run.suite, taken), json);
    }
  }
  write_benchmark_json(all);
  show(shown);
  night_ = all;
  const std::span<const JudgedRun> judged =
      gate_.judge(std::move(runs), std::vector<std::string_view>(documents.begin(), documents.end()), rerun);
  if (judged.front().assessment && !judged.front().assessment->caveats.baseline)
    say("this server takes a result that suites share for several, and may confirm noise; upgrade it");
  gate_.find_step_times();
  Page page(Markup::text);
  report_night(page, judged);
  show("\n" + page.str());
}

void Publisher::send_spool() {
  const std::span<const JudgedRun> delivered = gate_.judge_spool();
  show("Delivered " + counted(delivered.size(), "spooled run") + ".\n");
  for (const JudgedRun& judged : delivered) show_verdict(judged);
}

Exit Publisher::finish() {
  const bool lacks_baseline = destination_.require_baseline && !has_baselines();
  if (!destination_.markdown.empty())
    gate_.attempt([&] { write_file(destination_.markdown, markdown_report()); });
  if (!destination_.junit.empty())
    gate_.attempt([&] {
      write_file(destination_.junit, junit_report(gate_.runs(), destination_.require_baseline, gate_.gaps()));
    });
  if (!gate_.gaps().empty() || lacks_baseline) return Exit::cannot_run;
  return fails() ? Exit::regression : Exit::pass;
}

// Says what is lacking.
bool Publisher::has_baselines() {
  bool all = true;
  for (const JudgedRun& judged : gate_.runs()) {
    const std::string lack = lack_of_baseline(judged);
    if (lack.empty()) continue;
    warn(one_line("--require-baseline: " + judged.run.suite + " on " + judged.run.target + ": " + lack));
    all = false;
  }
  return all;
}

void Publisher::show_verdict(const JudgedRun& judged) const {
  if (!judged.assessment) return;
  Page page(Markup::text);
  report_assessment(page, judged);
  show("\n" + page.str());
}

std::string Publisher::markdown_report() const {
  Page page(Markup::markdown);
  for (const std::string& gap : gate_.gaps()) page.line("WARNING: " + gap + ".");
  for (const std::string& warning : gate_.warnings()) page.line("WARNING: " + warning + ".");
  // The first heading is the server's verdict on what is new, and may be of one run among several.
  const std::span<const JudgedRun> runs = gate_.runs();
  const auto is_headed_fail = [](const JudgedRun& judged) {
    return judged.assessment && judged.assessment->verdict() == Verdict::fail;
  };
  if (gate_.objects() && std::ranges::none_of(night_ ? runs : runs.first(1), is_headed_fail))
    page.line("The gate FAILS, for what is listed below.");
  if (night_) {
    report_night(page, gate_.runs());
    report_summary(page, *night_);
    report_results(page, *night_, 0);
    return page.str();
  }
  for (const JudgedRun& judged : gate_.runs()) {
    report_assessment(page, judged);
    report_summary(page, judged.run);
    report_results(page, judged, kMarkdownRows);
  }
  return page.str();
}

}  // namespace convwatch::agent
