#pragma once

#include "agent/cli/commands.h"

namespace convwatch::agent {

// Parses the content of the file `path`; an InputError names the file.
Run parse_run_file(const std::string& path, std::string json);

// Prints the import's warnings.
Run run_from(Imported imported, const Identity& identity);

// A run document, or anything that import reads.
Run load_run(const std::string& path);

}  // namespace convwatch::agent
