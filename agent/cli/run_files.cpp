#include "agent/cli/run_files.h"

#include "agent/cli/console.h"
#include "agent/cli/identity.h"
#include "agent/client/files.h"
#include "protocol/run_json.h"

namespace convwatch::agent {

Run parse_run_file(const std::string& path, std::string json) {
  try {
    return parse_run(std::move(json));
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

Run run_from(Imported imported, const Identity& identity) {
  for (const std::string& warning : imported.warnings) say(warning);
  Run run;
  run.target = imported.target.empty() ? std::string(name_of(imported.format)) : std::move(imported.target);
  run.suite = std::move(imported.suite);
  run.build.label = std::move(imported.build_label);
  run.build.date = imported.build_date.value_or(Timestamp());
  run.partial = imported.partial;
  run.environment = std::move(imported.environment);
  run.results = std::move(imported.results);
  name_run(run, identity);
  return run;
}

Run load_run(const std::string& path) {
  std::string content = read_file(path);
  // Of the formats that import reads, only Google Benchmark's begins with a brace.
  const std::size_t first = content.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const bool is_json = first != std::string::npos && content[first] == '{';
  const auto has = [&](std::string_view field) { return content.find(field) != std::string::npos; };
  if (is_json && (has("\"results\"") || !has("\"benchmarks\"")))
    return parse_run_file(path, std::move(content));
  return run_from(import_content(std::move(content), path), {});
}

}  // namespace convwatch::agent
