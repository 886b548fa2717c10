#include <set>

#include "agent/cli/commands.h"
#include "agent/cli/console.h"
#include "agent/cli/flags.h"
#include "agent/cli/identity.h"
#include "protocol/version.h"

namespace convwatch::agent {
namespace {

constexpr std::int64_t kOne = 1;
constexpr std::uint64_t kAnySeed = 0;

void add_filters(const Flags& flags, SuiteOptions& layers) {
  flags.filter("--direction", layers.directions, "Only these directions");
  flags.texts("--layer", "GLOB", layers.layer_globs, "Only layers whose name or key matches; repeatable");
}

void add(const Flags& all, SuiteOptions& layers) {
  const Flags flags = all.group("Layers");
  flags.number("--batch", "N", layers.batch, kOne, "Batch size (default: the suite's)");
  flags.choice<DataType>("--dtype", layers.dtype, "Data type; fp32 is strict");
  flags.choice<Layout>("--layout", layers.layout, "Tensor layout");
  add_filters(flags, layers);
}

void add(const Flags& all, Variants& variants, SuiteOptions& filters) {
  const Flags flags = all.group("Layers");
  const auto batch = [](const std::string& value) { return parse_number("--batch", value, kOne); };
  flags.list("--batch", "N", variants.batches, batch, "Batch sizes (default: the suite's)");
  flags.list("--dtype", variants.dtypes, "Data types; fp32 is strict");
  flags.list("--layout", variants.layouts, "Tensor layouts");
  add_filters(flags, filters);
}

// "all", or such as "0-3,6".
Devices parse_devices(const std::string& text) {
  constexpr int kHighestIndex = 255;
  if (text == "all") return {.all = true};
  std::set<int> indices;
  for (const std::string& range : CLI::detail::split(text, ',')) {
    const std::size_t dash = range.find('-', 1);
    const int first = parse_number("--devices", range.substr(0, dash), 0);
    const int last =
        dash == std::string::npos ? first : parse_number("--devices", range.substr(dash + 1), first);
    if (last > kHighestIndex)
      throw InputError("--devices: no index is above " + std::to_string(kHighestIndex));
    for (int index = first; index <= last; ++index) indices.insert(index);
  }
  return {{indices.begin(), indices.end()}};
}

Shard parse_shard(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) throw InputError("--shard: " + excerpt(text) + " is not I/N, such as 2/8");
  const std::int64_t index = parse_number("--shard", text.substr(0, slash), std::int64_t{0});
  if (const auto shard = Shard::of(index, parse_number("--shard", text.substr(slash + 1), kOne)))
    return *shard;
  throw InputError("--shard: " + excerpt(text) + " is out of range: I is at most N, and N at most " +
                   std::to_string(Shard::kMost));
}

void add(const Flags& all, Setup& setup, JobOptions& job) {
  const Flags flags = all.group("Solvers");
  flags.choice<Backend>("--backend", setup.backend, "Solver library (default: the best that is present)");
  flags.text("--library", "PATH", setup.library, "The library file to load (default: the system's)");
  flags.number("--device", "N", setup.device, 0, "GPU index (default 0)");
  flags.choice<Selection>("--select", setup.selection, "How the solver is chosen (default heuristic)");
  flags.text("--solver", "ID", job.solver, "Force this solver, by id or name");
  flags.texts("--deny-solver", "GLOB", job.denied_solvers, "Withdraw matching solvers; repeatable");
  flags.number("--timeout", "SECONDS", job.timeout, 0.001,
               "Give up on a solver after this long (default 300)");
}

void add_measuring(const Flags& all, JobOptions& job) {
  const Flags flags = all.group("Measuring");
  flags.number("--seed", "N", job.seed, kAnySeed, "Seed of the random inputs (default 1)");
  flags.choice<Inputs>("--inputs", job.inputs, "Input data (default uniform)");
  flags.number("--sample-budget", "SECONDS", job.sample_budget, 0.0,
               "Sampling time for each solver (default 0.5)");
  flags.number("--verify-budget", "SECONDS", job.verify_budget, 0.0,
               "Compare only a sample of an output that would take longer (default 10)");
}

void add_all_solvers(const Flags& all, JobOptions& job) {
  all.group("Solvers").toggle("--all-solvers", job.all_solvers, "Also time and verify every other solver");
}

void add(const Flags& all, Identity& identity) {
  const Flags flags = all.group("Naming the run");
  flags.text("--target", "NAME", identity.target, "Default: device model, library and selection mode");
  flags.text("--suite-name", "NAME", identity.suite, "Default: from the suite or the file");
  flags.text("--branch", "NAME", identity.branch,
             "Default main; one that the target does not track is judged against its base");
  flags.text("--base", "BUILD", identity.base, "Label or commit of the build that the branch started from");
  flags.single("--base-ancestors", "COMMITS",
               "Failing that, the first of these that was measured (git rev-list)",
               [&identity](const std::string& text) { identity.ancestry.ancestors = parse_ancestors(text); });
  flags.date("--base-date", identity.ancestry.date, "Failing those, the last build by this date");
  flags.text("--base-branch", "NAME", identity.ancestry.branch, "The tracked branch that the base lies on");
  flags.text("--build", "LABEL", identity.build, "Default: the commit, or the build date");
  flags.date("--build-date", identity.build_date, "Orders the runs (default: now)");
  flags.text("--commit", "SHA", identity.commit, "The library's commit");
  flags.text("--repository", "URL", identity.repository, "The library's repository, for commit-range links");
  flags.texts("--env", "NAME=VALUE", identity.environment, "Record this in the environment; repeatable");
}

CLI::Option* add(const Flags& flags, ServerOptions& server) {
  CLI::Option* url =
      flags.text("--server", "URL", server.url, "The server; its token is read from CONVWATCH_TOKEN");
  flags.text("--ca-file", "FILE", server.ca_file, "Trust this CA for HTTPS")->envname("CONVWATCH_CA_FILE");
  return url;
}

// Returns --server.
CLI::Option* add(const Flags& all, Destination& destination) {
  const Flags flags = all.group("Delivery and CI");
  CLI::Option* url = add(flags, destination.server);
  flags.text("--spool", "DIR", destination.spool, "Where undelivered runs wait")->envname("CONVWATCH_SPOOL");
  flags.number("--retries", "N", destination.retries, 0,
               "Tries after the first (default 5, about 17 s in all)");
  flags.choice<FailOn>("--fail-on", destination.fail_on,
                       "What exits with 1 (default: new, and any wrong result)");
  flags
      .toggle("--require-baseline", destination.require_baseline,
              "Exit with 3 if a time had no baseline, or the base is unknown")
      ->needs(url);
  flags.text("--markdown", "FILE", destination.markdown, "Write a Markdown report");
  flags.text("--junit", "FILE", destination.junit, "Write a JUnit report");
  return url;
}

void add_out(const Flags& flags, std::string& out) {
  flags.text("--out", "FILE", out, "Write the run document; - is standard output");
}

void add_driver_commands(const Flags& flags, bool& wanted) {
  flags.toggle("--driver-commands", wanted, "Print each result's MIOpenDriver command");
}

void describe(const Flags& flags, RunCommand& run) {
  flags
      .texts(
          "suite", "", run.suites,
          "Built-in names (see list), layer files, MIOpenDriver commands, folders of them, or problem keys")
      ->required();
  flags.text("--out", "FILE", run.destination.out,
             "Write the run document, or for several suites a folder of them; - is standard output");
  flags.text("--benchmark-json", "FILE", run.destination.benchmark_json,
             "Write the times as Google Benchmark JSON");
  add_driver_commands(flags, run.driver_commands);
  flags.toggle("-q,--quiet", run.quiet, "No progress and no table");
  add(flags, run.variants, run.filters);
  flags.group("Layers").single("--shard", "I/N", "Run part I of N of the problems; count from 0 or from 1",
                               [&run](const std::string& text) { run.shard = parse_shard(text); });
  add(flags, run.setup, run.job);
  flags.group("Solvers")
      .single("--devices", "0-7|all", "Spread the problems over these GPUs",
              [&run](const std::string& text) { run.devices = parse_devices(text); })
      ->excludes("--device");
  add_all_solvers(flags, run.job);
  add_measuring(flags, run.job);
  add(flags, run.identity);
  add(flags, run.destination);
  flags.group("Delivery and CI")
      .number("--reruns", "N", run.reruns, 0, "Measure suspects again, up to this often (default 2)");
  const Flags control = flags.group("Delivery and CI");
  control.text("--control-library", "PATH", run.control_library,
               "The last good build: measure each slowdown in turns with it");
  control.number("--control-budget", "SECONDS", run.control_budget, 0.0, "For that; as --time-budget of ab")
      ->needs("--control-library");
}

void describe(const Flags& flags, ImportCommand& import) {
  flags.texts("file", "", import.files, "Files, or folders of them; - is standard input")->required();
  flags.choice<ImportFormat>("--format", import.format, "Default: detected");
  add_out(flags, import.destination.out);
  add(flags, import.identity);
  add(flags, import.destination);
}

void describe(const Flags& flags, SubmitCommand& submit) {
  flags.texts("files", "", submit.files, "Run documents; with none, only the spool is sent");
  add(flags, submit.destination)->required();
}

void describe(const Flags& flags, ShowCommand& show) {
  flags.text("file", "", show.file, "A run document, or anything that import reads")->required();
  add_driver_commands(flags, show.driver_commands);
  flags.toggle("--benchmark-json", show.benchmark_json, "Print the times as Google Benchmark JSON")
      ->excludes("--driver-commands");
}

void describe(const Flags& flags, ListCommand& list) {
  flags.text("suite", "", list.suite, "List this suite's problems");
  flags.choice<ListFormat>("--format", list.format, "file prints a built-in suite as a start for your own");
  add(flags, list.layers);
}

void describe(const Flags& flags, HistoryCommand& history) {
  flags.text("problem,--problem", "KEY", history.problem, "A problem key");
  add(flags, history.server)->required();
  flags.text("--target", "NAME", history.target, "Needed if the server has several");
  flags.text("--branch", "NAME", history.branch, "Default: the target's default branch");
  flags.text("--layer", "NAME", history.layer, "A layer's name, in place of the problem");
  flags.text("--suite", "NAME", history.suite, "The layer's suite");
  flags.choice<Direction>("--direction", history.direction, "The layer's direction");
  flags.date("--since", history.since, "First build date");
  flags.date("--until", history.until, "Last build date");
  flags.number("--last", "N", history.last, kOne, "Only the newest points");
}

void describe(const Flags& flags, CompareCommand& compare) {
  flags.text("base", "", compare.base, "A run document or find-db; with --server, a run id")->required();
  flags.text("head", "", compare.head, "Likewise")->required();
  CLI::Option* server = add(flags, compare.server);
  CLI::Option* target =
      flags.text("--target", "NAME", compare.target, "Base and head are build labels of this target");
  target->needs(server);
  flags.toggle("--targets", compare.targets, "Base and head are targets: compare their newest runs")
      ->needs(server)
      ->excludes(target);
  flags.text("--suite", "NAME", compare.suite, "Only this suite of those builds or targets")->needs(server);
  flags.text("--base-branch", "NAME", compare.base_branch, "The branch of that build or target")
      ->needs(server);
  flags.text("--head-branch", "NAME", compare.head_branch, "Likewise")->needs(server);
  flags.choice<Ranking>("--rank", compare.ranking, "Default: difference for named layers, else ratio");
  flags.number("--top", "N", compare.top, std::int64_t{0}, "Rows to show (default 25)");
  flags.choice<CompareFormat>("--format", compare.format, "Default text");
  flags.number("--fail-above", "RATIO", compare.fail_above, 1.0,
               "Exit with 1 if a problem is this much slower, or broke");
}

void add(const Flags& all, AbCommand::Side& side, const std::string& name) {
  const Flags flags = all.group("The two sides");
  flags.text("--" + name + "-library", "PATH", side.library, "Its library file (default: as --library)");
  flags.texts("--" + name + "-env", "NAME=VALUE", side.variables, "Set this for it alone; repeatable");
  flags.texts("--" + name + "-deny-solver", "GLOB", side.denied_solvers,
              "Withdraw solvers from it alone; repeatable");
}

void describe(const Flags& flags, AbCommand& ab) {
  flags.texts("suite", "", ab.suites, "As for run")->required();
  flags.number("--time-budget", "SECONDS", ab.time_budget, 0.0,
               "Stop then, even if the answer is not clear (default: 18, or the fewest pairs that can tell)");
  flags.number("--fail-above", "RATIO", ab.fail_above, 1.0,
               "Exit with 1 if a step or a layer is this much slower, and with 3 if it may be");
  flags.choice<CompareFormat>("--format", ab.format, "Default text");
  flags.number("--top", "N", ab.top, std::int64_t{0}, "Rows to show (default 25)");
  flags.toggle("-q,--quiet", ab.quiet, "No progress");
  add(flags, ab.base, "base");
  add(flags, ab.head, "head");
  add(flags, ab.variants, ab.filters);
  add(flags, ab.setup, ab.job);
  add_measuring(flags, ab.job);
}

void describe(const Flags& flags, ReportCommand& report) {
  add(flags, report.server)->required();
  CLI::Option* since = flags.date("--since", report.since, "The nightlies from this build date on");
  CLI::Option* branch = flags.text("--branch", "NAME", report.branch, "This branch, on every target");
  since->excludes(branch);
  flags.text("--commit", "SHA", report.commit, "The commit that must be checked (default: the newest run's)")
      ->needs(branch);
  flags
      .toggle("--check", report.check,
              "Exit with 1 on fail or suspect, and with 3 if a target is not checked")
      ->needs(branch);
  flags.texts("--target", "GLOB", report.targets, "Only these targets; repeatable");
  flags.choice<ReportFormat>("--format", report.format, "Default: markdown for a branch, else text");
}

void describe(const Flags& flags, FuzzCommand& command) {
  FuzzOptions& fuzz = command.fuzz;
  flags.number("--seed", "N", fuzz.seed, kAnySeed, "Seed of the cases (default 1)");
  flags.number("--cases", "N", fuzz.cases, kOne, "Default 512");
  flags.number("--time-budget", "SECONDS", fuzz.time_budget, 0.001,
               "Start no case after this long (default 1200)");
  flags.list("--operation", fuzz.operations, "Draw these kinds of layer (default conv)");
  flags.filter("--direction", fuzz.directions, "Only these directions");
  flags.filter("--dtype", fuzz.dtypes, "Only these types (default: all but int8)");
  flags.number("--max-flops", "N", fuzz.max_flops, 1.0, "Work cap of a case (default: to suit the back end)");
  flags.number("--max-bytes", "N", fuzz.max_bytes, kOne,
               "Memory cap of a case (default: to suit the device)");
  flags.toggle("--shrink,!--no-shrink", fuzz.shrink, "Reduce each failure to a small shape (default)");
  flags.text("--failures", "FILE", command.failures, "Write the reproducers, one line of JSON each");
  flags.text("--replay", "FILE", command.replay, "Run the reproducers in this file, and draw no cases");
  add_out(flags, command.out);
  flags.toggle("-q,--quiet", command.quiet, "Print failures only");
  add(flags, command.setup, fuzz.job);
  add_all_solvers(flags, fuzz.job);
}

void describe(const Flags& flags, BisectCommand& bisect) {
  flags.text("problem", "", bisect.problem, "A problem key, or a suite that the filters narrow to one")
      ->required();
  flags.texts("libraries", "", bisect.libraries,
              "Library files, oldest first. For `git bisect run`, give --library instead");
  flags.number("--good-ms", "MS", bisect.good_ms, 1e-9,
               "With --library: judge by time, against this (default: by correctness)");
  flags
      .text("--good-library", "PATH", bisect.good_library,
            "With --library: judge by time, in turns with this build")
      ->excludes("--good-ms");
  flags.number("--time-budget", "SECONDS", bisect.time_budget, 0.0, "For timing each build; as that of ab");
  flags.number("--min-ratio", "RATIO", bisect.min_ratio, 1.001,
               "The least slowdown that is bad (default 1.2)");
  add(flags, bisect.layers);
  add(flags, bisect.setup, bisect.job);
  add_measuring(flags, bisect.job);
}

// An empty value, as from a variable that is not set, stands for the default. A gate would then pass on
// another library, base or commit than was meant. Flags that scripts may already leave empty are only warned
// of.
void check_empty_values(const CLI::App& command) {
  const auto value_of = [&](const std::string& flag) -> std::optional<std::string> {
    const CLI::Option* option = command.get_option_no_throw(flag);
    if (option == nullptr || option->results().empty()) return std::nullopt;
    return option->results().back();
  };
  const auto check = [&](const std::string& flag, bool refuse, const std::string& instead) {
    if (value_of(flag) != "") return;
    if (refuse) throw InputError(flag + ": the value is empty; is a variable not set?");
    say(flag + " is empty, so " + instead);
  };
  const std::string branch = value_of("--branch").value_or("");
  const bool strict = value_of("--require-baseline").has_value();
  for (const char* flag : {"--base-library", "--head-library", "--good-library"}) check(flag, true, "");
  if (command.get_name() == "report") return check("--commit", true, "");
  if (command.get_name() == "run" || command.get_name() == "import")
    check("--server", strict || value_of("--fail-on").value_or("never") != "never",
          "nothing is delivered or judged");
  check("--library", strict, "the system's library is used");
  check("--control-library", false, "there is no control");
  check("--target", strict, "the default is used");
  for (const char* flag : {"--branch", "--build"}) check(flag, false, "the default is used");
  if (branch.empty() || branch == kMainBranch) return;
  for (const char* flag : {"--base", "--base-branch"}) check(flag, strict, "it is ignored");
}

template <class C>
void add_subcommand(CLI::App& app, Command& chosen, const char* name, const char* summary) {
  const auto command = std::make_shared<C>();
  CLI::App* subcommand = app.add_subcommand(name, summary);
  describe(Flags(subcommand), *command);
  subcommand->callback([&chosen, command, subcommand] {
    check_empty_values(*subcommand);
    chosen = *command;
  });
}

}  // namespace

Command parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Times and verifies layers, and reports them to a convwatch server.", "convwatch-agent");
  app.set_version_flag("--version", "convwatch-agent " + std::string(version()));
  app.footer(
      "Exit codes: 0 pass, 1 regression or wrong result, 2 bad usage or input, 3 could not run or deliver.");
  app.get_formatter()->column_width(32);
  app.require_subcommand(0, 1);

  Command chosen;
  add_subcommand<RunCommand>(app, chosen, "run", "Time and verify suites of layers");
  add_subcommand<ImportCommand>(app, chosen, "import",
                                "Convert MIOpen's logs, CSVs and find-dbs, or Google Benchmark JSON");
  add_subcommand<SubmitCommand>(app, chosen, "submit", "Send run documents, and any that wait in the spool");
  add_subcommand<ShowCommand>(app, chosen, "show", "Print a run document as a table");
  add_subcommand<ListCommand>(app, chosen, "list", "List the built-in suites, or one suite's problems");
  add_subcommand<HistoryCommand>(app, chosen, "history", "Show a layer's nights");
  add_subcommand<CompareCommand>(app, chosen, "compare", "Compare two runs, builds, targets or find-dbs");
  add_subcommand<AbCommand>(app, chosen, "ab", "Measure two libraries or settings in turns on one card");
  add_subcommand<ReportCommand>(app, chosen, "report", "Sum up a week, or a branch for its pull request");
  add_subcommand<FuzzCommand>(app, chosen, "fuzz", "Verify random shapes, and shrink those that fail");
  add_subcommand<BisectCommand>(app, chosen, "bisect",
                                "Find the first library build in which a problem went bad");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Answered{};
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see --help");
  }
  if (app.get_subcommands().empty())
    throw InputError("name a subcommand, as in `convwatch-agent run smoke`; see --help");
  return chosen;
}

}  // namespace convwatch::agent
