#include "agent/import/backfill.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "agent/import/dates.h"
#include "workloads/input/file.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;
using input::display_name;

struct Source {
  std::string path;
  fs::path named;  // the part of the path that may date it: not the folders above the one that was given
  bool is_in_folder = false;
};

std::vector<Source> files_in(const fs::path& folder) {
  std::vector<Source> sources;
  try {
    const fs::path name = fs::canonical(folder).filename();
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file() || entry->is_symlink()) {
        sources.push_back({entry->path(), name / entry->path().lexically_relative(folder), true});
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(
        fmt::format("{}: {}", display_name(error.path1().empty() ? folder.string() : error.path1().string()),
                    error.code().message()));
  }
  std::ranges::sort(sources, {}, &Source::path);
  return sources;
}

Timestamp last_change(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::chrono::floor<std::chrono::seconds>(now());  // "-"
  return Timestamp(std::chrono::seconds(std::max<std::time_t>(status.st_mtime, 1)));
}

class History {
 public:
  explicit History(const BackfillOptions& options) : options_(options) {}

  void add(const Source& source) {
    // A link such as latest.csv is no second night.
    std::error_code ignored;
    if (const fs::path real = fs::canonical(source.path, ignored);
        !real.empty() && !seen_.insert(real).second)
      return;
    std::optional<Imported> imported;
    try {
      imported = import_file(source.path, options_.format);
    } catch (const InputError& error) {
      if (!source.is_in_folder) throw;
      backfill_.warnings.push_back(std::string("skipped ") + error.what());
      ++backfill_.skipped_files;
    }
    if (imported) add(source, std::move(*imported));
  }

  void add(const Source& source, Imported imported) {
    for (std::string& warning : std::exchange(imported.warnings, {}))
      backfill_.warnings.push_back(std::move(warning));
    for (Imported& other : std::exchange(imported.other_builds, {})) add_build(source, std::move(other));
    add_build(source, std::move(imported));
  }

  Backfill finish(const std::string& first_path) {
    if (backfill_.runs.empty()) {
      backfill_.warnings.insert(backfill_.warnings.begin(),
                                display_name(first_path) + ": holds no file that import reads");
      backfill_.warnings.resize(std::min<std::size_t>(backfill_.warnings.size(), 6));
      throw InputError(fmt::format("{}", fmt::join(backfill_.warnings, "\n  ")));
    }
    if (!undated_.empty()) {
      backfill_.warnings.push_back(fmt::format(
          "{}{}: no date in the file or its path, so the time of its last change dates it, which copying "
          "loses. Put a date such as 2026-03-02 in the name, or import it alone with --build-date",
          display_name(undated_.front()),
          undated_.size() > 1 ? fmt::format(" and {} more", undated_.size() - 1) : ""));
    }
    std::ranges::stable_sort(backfill_.runs, {},
                             [](const BackfillRun& run) { return run.imported.build_date; });
    return std::move(backfill_);
  }

 private:
  void add_build(const Source& source, Imported imported) {
    // resnet50/2026-03-02.csv
    if (source.is_in_folder && imported.format != ImportFormat::google_benchmark &&
        imported.format != ImportFormat::miopen_find_db && input::suite_name_of(source.path, "").empty() &&
        source.named.parent_path().has_parent_path()) {
      imported.suite = input::suite_name_of(source.named.parent_path().string(), imported.suite);
    }
    bool is_by_last_change = false;
    if (!imported.build_date && !options_.is_one_build) {
      imported.build_date = date_in_path(source.named.string());
      is_by_last_change = !imported.build_date;
      if (is_by_last_change) imported.build_date = last_change(source.path);
      if (is_by_last_change) undated_.push_back(source.path);
      if (!imported.unread_date.empty()) {
        backfill_.warnings.push_back(fmt::format("{}: the date {} is ambiguous or of no known form; took {}",
                                                 display_name(source.path), excerpt(imported.unread_date),
                                                 format_timestamp(*imported.build_date)));
      }
    }
    check_apart(source.path, imported, is_by_last_change);
    backfill_.runs.push_back({source.path, std::move(imported)});
  }

  // The server takes two runs of one target, suite and build for repeats, in no order.
  void check_apart(const std::string& path, const Imported& imported, bool is_by_last_change) {
    const std::string build = options_.is_one_build ? "" : format_timestamp(*imported.build_date);
    const auto [other, is_new] = by_build_.try_emplace(
        {options_.target.empty() ? imported.target : "", options_.suite.empty() ? imported.suite : "", build},
        path);
    if (is_new) return;
    const std::string both =
        fmt::format("{} and {} are of one suite", display_name(other->second), display_name(path));
    if (options_.is_one_build)
      throw InputError(both + ", but --build, --build-date and --commit name one build; leave them out");
    if (is_by_last_change) {
      throw InputError(both +
                       ", have no date, and were last changed at the same time; put a date such as "
                       "2026-03-02 in their names");
    }
    backfill_.warnings.push_back(both + " and date, so they count as repeats of one build");
  }

  const BackfillOptions& options_;
  Backfill backfill_;
  std::set<fs::path> seen_;
  std::vector<std::string> undated_;
  std::map<std::array<std::string, 3>, std::string> by_build_;
};

}  // namespace

Backfill import_history(const std::vector<std::string>& paths, const BackfillOptions& options) {
  std::vector<Source> sources;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      std::ranges::move(files_in(path), std::back_inserter(sources));
    } else {
      sources.push_back({path, path});
    }
  }
  // Links go last, so that a file is read under its own name.
  std::ranges::stable_partition(sources, [](const Source& source) {
    std::error_code ignored;
    return !fs::is_symlink(source.path, ignored);
  });
  History history(options);
  for (const Source& source : sources) history.add(source);
  return history.finish(paths.front());
}

Backfill history_of(Imported imported, const std::string& path, const BackfillOptions& options) {
  History history(options);
  history.add({path, path}, std::move(imported));
  return history.finish(path);
}

}  // namespace convwatch::agent
