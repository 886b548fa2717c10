#include "agent/cli/identity.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace convwatch::agent {
namespace {

void require_text(std::string_view flag, std::string_view text,
                  std::size_t max_bytes = run_limits::kNameBytes) {
  if (clean_text(text, max_bytes) == text) return;
  throw InputError(fmt::format("{}: {} must be UTF-8 of at most {} bytes", flag, excerpt(text), max_bytes));
}

std::pair<std::string, std::string> split_variable(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw InputError("--env: " + excerpt(text) + " is not NAME=VALUE");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void override_with(std::string& value, const std::string& given) {
  if (!given.empty()) value = given;
}

// "AMD Instinct MI355X" is mi355x, and "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz" is xeon-gold-6338.
std::string model_name(std::string_view device) {
  std::string spaced(device.substr(0, device.find(" @ ")));
  for (char& c : spaced) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  constexpr std::array<std::string_view, 8> kFiller{"amd",    "cpu",       "instinct", "intel",
                                                    "nvidia", "processor", "r",        "tm"};
  std::istringstream words(spaced);
  std::string name;
  for (std::string word; words >> word;) {
    if (std::ranges::find(kFiller, word) == kFiller.end()) name += (name.empty() ? "" : "-") + word;
  }
  return name.empty() ? "device" : name;
}

}  // namespace

void validate(const Identity& identity) {
  require_text("--target", identity.target);
  require_text("--suite-name", identity.suite);
  require_text("--branch", identity.branch);
  require_text("--build", identity.build);
  require_text("--commit", identity.commit);
  require_text("--repository", identity.repository);
  require_text("--base", identity.base);
  const std::string& url = identity.repository;
  if (!url.empty() && !url.starts_with("https://") && !url.starts_with("http://")) {
    throw InputError("--repository: " + excerpt(url) + " is not an http or https address");
  }
  if (!url.empty() && url.substr(0, url.find('/', url.find("//") + 2)).find('@') != std::string::npos) {
    throw InputError(
        "--repository: the address holds credentials, which everyone who reads the run would see");
  }
  const Ancestry& ancestry = identity.ancestry;
  require_text("--base-branch", ancestry.branch);
  for (const auto& [flag, given] : {std::pair{"--base", !identity.base.empty()},
                                    {"--base-ancestors", !ancestry.ancestors.empty()},
                                    {"--base-date", ancestry.date.has_value()},
                                    {"--base-branch", !ancestry.branch.empty()}}) {
    if (given && (identity.branch.empty() || identity.branch == kMainBranch))
      throw InputError(fmt::format("{} needs a --branch other than main", flag));
  }
  for (const std::string& variable : identity.environment) {
    const auto [name, value] = split_variable(variable);
    require_text("--env", name);
    require_text("--env", value, run_limits::kTextBytes);
  }
}

std::vector<std::string> parse_ancestors(std::string text) {
  // Every run carries them, so they are cut to what tells commits apart.
  constexpr std::size_t kMostAncestors = 1'000;
  constexpr std::size_t kShortest = 7;
  constexpr std::size_t kLongest = 12;
  std::ranges::replace(text, ',', ' ');
  std::istringstream words(text);
  std::vector<std::string> commits;
  for (std::string word; commits.size() < kMostAncestors && words >> word;) {
    if (word.size() < kShortest || word.find_first_not_of("0123456789abcdef") != std::string::npos)
      throw InputError("--base-ancestors: " + excerpt(word) +
                       " is not a commit of 7 or more hexadecimal digits");
    commits.push_back(word.substr(0, kLongest));
  }
  if (commits.empty()) throw InputError("--base-ancestors: names no commit");
  return commits;
}

void name_run(Run& run, const Identity& identity) {
  run.id = new_run_id();
  override_with(run.target, identity.target);
  override_with(run.suite, identity.suite);
  override_with(run.branch, identity.branch);
  override_with(run.build.commit, identity.commit);
  override_with(run.build.repository, identity.repository);
  override_with(run.build.base, identity.base);
  set_ancestry(run, identity.ancestry);
  override_with(run.build.label, run.build.commit);
  override_with(run.build.label, identity.build);
  if (identity.build_date) {
    run.build.date = *identity.build_date;
  } else if (run.build.date == Timestamp()) {
    run.build.date = std::chrono::floor<std::chrono::milliseconds>(now());
  }
  if (run.build.label.empty()) {
    run.build.label = format_timestamp(std::chrono::floor<std::chrono::seconds>(run.build.date));
  }
  for (const std::string& variable : identity.environment) {
    auto [name, value] = split_variable(variable);
    run.environment[name] = std::move(value);
  }
}

std::string default_target(std::string_view device, Backend backend, Selection selection) {
  return fmt::format("{}.{}.{}", model_name(device), name_of(backend), name_of(selection));
}

Backend backend_of(std::string_view target) {
  const std::string words = fmt::format(".{}.", target);
  for (const Backend backend : {Backend::miopen, Backend::cudnn, Backend::onednn}) {
    if (words.find(fmt::format(".{}.", name_of(backend))) != std::string::npos) return backend;
  }
  return Backend::automatic;
}

std::string reproduce_command(const std::string& problem, const Setup& setup, const JobOptions& job) {
  std::string command = "convwatch-agent run " + problem;
  const auto add = [&](bool needed, std::string_view flag, std::string_view value) {
    if (needed) command += fmt::format(" {} {}", flag, shell_word(value));
  };
  const JobOptions defaults;
  add(setup.backend != Backend::automatic, "--backend", name_of(setup.backend));
  add(!setup.library.empty(), "--library", setup.library);
  add(setup.selection != Selection::heuristic, "--select", name_of(setup.selection));
  add(!job.solver.empty(), "--solver", job.solver);
  for (const std::string& glob : job.denied_solvers) add(job.solver.empty(), "--deny-solver", glob);
  add(job.seed != defaults.seed, "--seed", std::to_string(job.seed));
  add(job.inputs != defaults.inputs, "--inputs", name_of(job.inputs));
  if (job.all_solvers) command += " --all-solvers";
  return clean_text(command, run_limits::kTextBytes);
}

}  // namespace convwatch::agent
