#pragma once

#include <string>
#include <vector>

#include "agent/import/import.h"

namespace convwatch::agent {

struct BackfillOptions {
  ImportFormat format = ImportFormat::automatic;
  std::string target;  // each, if given, replaces every file's own
  std::string suite;
  bool is_one_build = false;  // the caller names the build, so a file needs no date
};

struct BackfillRun {
  std::string path;
  Imported imported;  // one build, without warnings
};

struct Backfill {
  std::vector<BackfillRun> runs;  // oldest first; never empty
  std::size_t skipped_files = 0;
  std::vector<std::string> warnings;
};

// Reads files, and folders with all below them but hidden files. A run's date is the one in its file, or else
// in its path, or else when the file was last changed. A file in a folder that cannot be read is skipped with
// a warning. Throws InputError for one that is named itself, if no file gives a run, or if two runs of a
// suite cannot be put in order.
Backfill import_history(const std::vector<std::string>& paths, const BackfillOptions& options);

// The same for the builds of one file that has been read.
Backfill history_of(Imported imported, const std::string& path, const BackfillOptions& options);

}  // namespace convwatch::agent
