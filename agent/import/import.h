#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/run.h"

// Turns other tools' output into results; docs/import.md describes each format.
namespace convwatch::agent {

enum class ImportFormat { automatic, miopen_driver, miopen_find_db, google_benchmark, miopen_test_perf };

constexpr auto names_of(ImportFormat) {
  return std::array{"auto", "miopen-driver", "miopen-find-db", "google-benchmark", "miopen-test-perf"};
}

struct Imported {
  ImportFormat format = ImportFormat::automatic;  // the one that was read, never `automatic`
  std::vector<Result> results;                    // never empty, and fit for a run document
  StringMap environment;
  bool partial = false;  // the file is cut short

  // Defaults for the run; flags go first. Neither name depends on a host, a version or a date.
  std::string target;       // empty where the file does not name its device
  std::string suite;        // never empty
  std::string build_label;  // empty where the file does not name the build
  std::optional<Timestamp> build_date;
  std::string unread_date;  // the file's date, where it is ambiguous or of no known form

  // A log may hold several builds, which one run cannot. This is the newest, and those are the others.
  std::vector<Imported> other_builds;

  // What could not be read, or was read with a loss: "run.log:12: cause". One cause on many lines is one
  // warning that lists them.
  std::vector<std::string> warnings;
};

// Reads a plain, bzip2 or gzip file ("-" is standard input). Throws InputError if it cannot be read, its
// format is unknown, or it gives no result.
Imported import_file(const std::string& path, ImportFormat format = ImportFormat::automatic);

// The same for the content of a file. `path` is used in messages, and a find-db's name gives its device.
Imported import_content(std::string content, std::string_view path,
                        ImportFormat format = ImportFormat::automatic);

}  // namespace convwatch::agent
