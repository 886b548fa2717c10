#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <filesystem>
#include <set>

#include "agent/cli/console.h"
#include "agent/cli/identity.h"
#include "agent/cli/publisher.h"
#include "agent/cli/run_files.h"
#include "agent/client/files.h"
#include "agent/import/backfill.h"
#include "agent/import/values.h"
#include "agent/report/cells.h"
#include "agent/report/run_report.h"
#include "protocol/run_json.h"
#include "workloads/input/file.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(path, ignored);
}

bool names_build(const Identity& identity) {
  return !identity.build.empty() || identity.build_date || !identity.commit.empty();
}

// With no server it is only a conversion: the document has to go somewhere, and what it holds is no failure.
Destination destination_of(const ImportCommand& command) {
  Destination destination = command.destination;
  if (destination.server.url.empty()) {
    if (destination.out.empty()) destination.out = "-";
    if (!destination.fail_on) destination.fail_on = FailOn::never;
  }
  return destination;
}

void ask_for_target(const Run& run) {
  say("the file does not name its device, so the target is " + run.target + "; set it with --target");
}

// The same files give the same ids, so that a backfill can be run again without counting a night twice.
std::string id_of_content(Run& run) {
  run.id.clear();
  return to_string(boost::uuids::name_generator_sha1(boost::uuids::ns::url())(to_json(run)));
}

void make_folder(const std::string& path) {
  std::error_code error;
  if (!is_folder(path) && (path.ends_with(".json") || !fs::create_directories(path, error))) {
    throw InputError("--out: several runs need a folder, or - for a line of JSON each; " + excerpt(path) +
                     (error ? " cannot be made: " + error.message() : " is a file"));
  }
}

Exit publish_history(Backfill backfill, const ImportCommand& command) {
  Destination destination = destination_of(command);
  const std::string folder = destination.out == "-" ? "" : std::exchange(destination.out, "");
  if (!folder.empty()) make_folder(folder);
  Publisher publisher(destination);

  for (const std::string& warning : backfill.warnings) say(warning);
  if (backfill.skipped_files > 0)
    publisher.warn("nothing was imported of " + counted(backfill.skipped_files, "file"));
  std::set<std::string> devices;
  for (const BackfillRun& one : backfill.runs) devices.insert(one.imported.target);
  bool lacks_target = devices.erase("") > 0 && command.identity.target.empty();
  if (devices.size() > 1 && !command.identity.target.empty()) {
    throw InputError(fmt::format("--target would put several devices in one history: {}; import each apart",
                                 fmt::join(devices, ", ")));
  }

  catch_interrupts();
  const std::optional<Timestamp> start = std::chrono::floor<std::chrono::seconds>(now());
  std::vector<BackfillRun> runs = std::move(backfill.runs);
  for (auto& [path, imported] : runs) {
    if (interrupted()) throw CannotRun("interrupted before every file was imported");
    if (!imported.build_date) imported.build_date = start;
    const bool has_device = !imported.target.empty();
    Run run = run_from(std::move(imported), command.identity);
    if (!has_device && std::exchange(lacks_target, false)) ask_for_target(run);
    run.id = id_of_content(run);
    std::string json = to_json(run);
    if (!folder.empty()) {
      const std::string name = as_target_word(format_timestamp(run.build.date) + " " + run.suite);
      write_file(fs::path(folder) / fmt::format("{}-{}.json", name, run.id.substr(0, 8)), json);
    }
    std::erase(json, '\n');
    Page page(Markup::text);
    page.line(input::display_name(path));
    report_summary(page, run);
    publisher.publish(std::move(run), json + "\n", page.str());
    publisher.show("\n");
  }
  publisher.show(fmt::format(
      "Imported {}{}.\n", counted(runs.size(), "run"),
      backfill.skipped_files > 0 ? ", and skipped " + counted(backfill.skipped_files, "file") : ""));
  return publisher.finish();
}

Exit publish_one(Imported imported, const ImportCommand& command) {
  constexpr std::size_t kMaxRows = 100;
  Publisher publisher(destination_of(command));
  const std::string file = input::display_name(command.files.front());
  if (!imported.unread_date.empty() && !command.identity.build_date) {
    imported.warnings.push_back(fmt::format(
        "{}: the date {} is ambiguous or of no known form, so the build is dated now; set --build-date", file,
        excerpt(imported.unread_date)));
  }
  if (!imported.other_builds.empty()) {
    imported.warnings.push_back(
        fmt::format("{}: took the newest build, and left out {}. For a run of each, name no build, and give "
                    "--server or a folder as --out",
                    file, counted(imported.other_builds.size(), "other")));
  }
  const bool names_device = !imported.target.empty() || !command.identity.target.empty();
  Run run = run_from(std::move(imported), command.identity);
  if (!names_device) ask_for_target(run);

  Page page(Markup::text);
  report_results(page, run, run.results.size() <= kMaxRows ? kMaxRows : 0);
  report_summary(page, run);
  const std::string json = to_json(run);
  catch_interrupts();
  publisher.publish(std::move(run), json, page.str());
  return publisher.finish();
}

}  // namespace

Exit execute(const ImportCommand& command) {
  validate(command.identity);
  const std::string& first = command.files.front();
  const std::string& out = command.destination.out;
  const BackfillOptions options{command.format, command.identity.target, command.identity.suite,
                                names_build(command.identity)};
  if (command.files.size() > 1 || is_folder(first))
    return publish_history(import_history(command.files, options), command);

  Imported imported = import_file(first, command.format);
  const bool writes_folder = is_folder(out) || out.ends_with('/');
  const bool takes_several = out.empty() ? !command.destination.server.url.empty() : writes_folder;
  if (takes_several && !options.is_one_build && (writes_folder || !imported.other_builds.empty())) {
    return publish_history(history_of(std::move(imported), first, options), command);
  }
  return publish_one(std::move(imported), command);
}

}  // namespace convwatch::agent
