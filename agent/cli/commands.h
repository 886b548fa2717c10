#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent/fuzz/fuzz.h"
#include "agent/gate/assessment.h"
#include "agent/import/import.h"
#include "agent/runner/crew.h"
#include "agent/wire/job.h"
#include "protocol/fields/ancestry.h"
#include "protocol/fields/shard.h"
#include "workloads/suite.h"

// The subcommands: what each is told, and the function that carries it out.
namespace convwatch::agent {

enum class Exit {
  pass = 0,
  regression = 1,
  bad_input = 2,
  cannot_run = 3,
  // What `git bisect run` understands.
  skip_commit = 125,
  stop_bisection = 128,
};

// Which series and build a run belongs to. Empty fields get defaults.
struct Identity {
  std::string target;
  std::string suite;
  std::string branch;
  std::string build;
  std::optional<Timestamp> build_date;
  std::string commit;
  std::string repository;
  std::string base;
  Ancestry ancestry;
  std::vector<std::string> environment;  // NAME=VALUE
};

struct ServerOptions {
  std::string url;
  std::string ca_file;
};

// Where a run goes, and what fails it.
struct Destination {
  std::string out;
  ServerOptions server;
  std::string spool;
  int retries = 5;
  std::optional<FailOn> fail_on;
  bool require_baseline = false;
  std::string markdown;
  std::string junit;
  std::string benchmark_json;
};

// Each suite is run in every combination; an empty list leaves the suite's own.
struct Variants {
  std::vector<DataType> dtypes;
  std::vector<Layout> layouts;
  std::vector<std::int64_t> batches;
};

struct RunCommand {
  std::vector<std::string> suites;  // or folders
  Variants variants;
  SuiteOptions filters;
  Setup setup;
  Devices devices;
  std::optional<Shard> shard;
  JobOptions job;
  Identity identity;
  Destination destination;
  int reruns = 2;
  std::string control_library;
  std::optional<std::chrono::duration<double>> control_budget;
  bool driver_commands = false;
  bool quiet = false;
};

struct ImportCommand {
  std::vector<std::string> files;  // or folders
  ImportFormat format = ImportFormat::automatic;
  Identity identity;
  Destination destination;
};

struct SubmitCommand {
  std::vector<std::string> files;
  Destination destination;
};

struct ShowCommand {
  std::string file;
  bool driver_commands = false;
  bool benchmark_json = false;
};

enum class ListFormat { table, keys, miopen_driver, file };

constexpr auto names_of(ListFormat) {
  return std::array{"table", "keys", "miopen-driver", "file"};
}

struct ListCommand {
  std::string suite;
  SuiteOptions layers;
  ListFormat format = ListFormat::table;
};

struct HistoryCommand {
  ServerOptions server;
  std::string target;
  std::string branch;
  std::string problem;
  std::string suite;
  std::string layer;
  std::optional<Direction> direction;
  std::optional<Timestamp> since;
  std::optional<Timestamp> until;
  std::optional<std::int64_t> last;
};

enum class CompareFormat { text, markdown, json };

constexpr auto names_of(CompareFormat) {
  return std::array{"text", "markdown", "json"};
}

struct CompareCommand {
  std::string base;
  std::string head;
  ServerOptions server;
  std::string target;    // base and head are builds of it
  bool targets = false;  // base and head are targets
  std::string suite;
  std::string base_branch;
  std::string head_branch;
  std::optional<Ranking> ranking;
  std::int64_t top = 25;
  CompareFormat format = CompareFormat::text;
  std::optional<double> fail_above;
};

struct AbCommand {
  // What one side has of its own.
  struct Side {
    std::string library;
    std::vector<std::string> variables;  // NAME=VALUE
    std::vector<std::string> denied_solvers;
  };

  std::vector<std::string> suites;  // or folders
  Variants variants;
  SuiteOptions filters;
  Setup setup;
  JobOptions job;
  Side base;
  Side head;
  std::optional<std::chrono::duration<double>> time_budget;
  std::optional<double> fail_above;
  CompareFormat format = CompareFormat::text;
  std::int64_t top = 25;
  bool quiet = false;
};

enum class ReportFormat { text, markdown };

constexpr auto names_of(ReportFormat) {
  return std::array{"text", "markdown"};
}

struct ReportCommand {
  ServerOptions server;
  std::vector<std::string> targets;  // globs; empty for all
  std::optional<Timestamp> since;
  std::string branch;
  std::string commit;
  bool check = false;
  std::optional<ReportFormat> format;
};

struct FuzzCommand {
  Setup setup;
  FuzzOptions fuzz;
  std::string replay;
  std::string failures;  // a file for the reproducers
  std::string out;
  bool quiet = false;
};

struct BisectCommand {
  std::string problem;
  std::vector<std::string> libraries;  // oldest first; with none, setup.library is judged for git
  SuiteOptions layers;
  Setup setup;
  JobOptions job;
  std::optional<double> good_ms;
  std::string good_library;
  std::optional<std::chrono::duration<double>> time_budget;  // for each build
  double min_ratio = 1.2;
};

// Each throws InputError, CannotRun or ServerError where it cannot do its work.
Exit execute(const RunCommand& command);
Exit execute(const ImportCommand& command);
Exit execute(const SubmitCommand& command);
Exit execute(const ShowCommand& command);
Exit execute(const ListCommand& command);
Exit execute(const HistoryCommand& command);
Exit execute(const CompareCommand& command);
Exit execute(const AbCommand& command);
Exit execute(const ReportCommand& command);
Exit execute(const FuzzCommand& command);
Exit execute(const BisectCommand& command);

// --help and --version, which parsing has already answered.
struct Answered {};

inline Exit execute(Answered) {
  return Exit::pass;
}

using Command =
    std::variant<Answered, RunCommand, ImportCommand, SubmitCommand, ShowCommand, ListCommand, HistoryCommand,
                 CompareCommand, AbCommand, ReportCommand, FuzzCommand, BisectCommand>;

// Throws InputError.
Command parse_arguments(int argc, const char* const* argv);

}  // namespace convwatch::agent
