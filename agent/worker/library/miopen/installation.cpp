#include "agent/worker/library/miopen/installation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "agent/wire/job.h"
#include "protocol/random_word.h"

namespace convwatch::agent::miopen {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<std::string>;

constexpr const char* kFindDb = "find_db";

// Sorted; none for a folder that is missing.
Files files_in(const fs::path& folder, const std::string& prefix) {
  Files files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (entry->path().filename().string().starts_with(prefix) && entry->is_regular_file(ignored))
      files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

fs::path folder_from(const char* variable, const fs::path& otherwise) {
  const char* folder = std::getenv(variable);
  return folder != nullptr && *folder != '\0' ? fs::path(folder) : otherwise;
}

// The find-db, with the tuning database and the models that stand in for a missing record.
void add_databases(Installation& installation, const fs::path& library, const std::string& architecture) {
  const fs::path folder =
      folder_from("MIOPEN_SYSTEM_DB_PATH", library.parent_path().parent_path() / "share/miopen/db");
  Files& files = installation.parts[kFindDb] = files_in(folder, architecture);
  // Precompiled kernels are gigabytes, and only spare MIOpen the compiler.
  std::erase_if(files, [](const std::string& file) { return file.ends_with(".kdb"); });

  // A whole installation has none for most Radeon cards, so any card's will do here.
  const auto is_find_db = [](const std::string& file) { return file.ends_with(".fdb.txt"); };
  if (std::ranges::any_of(files_in(folder, ""), is_find_db)) return;
  installation.warnings.push_back(
      fmt::format("MIOpen has no system find-db in {}, so it may pick other solvers than an installed one: "
                  "keep share/miopen/db beside the library's folder, or set MIOPEN_SYSTEM_DB_PATH",
                  folder.string()));
}

// MIOpen opens these only when it first needs them.
Files composable_kernel_files(const fs::path& library, const std::string& architecture) {
  const std::string prefix = "libMIOpenCKGroupedConv_" + architecture;
  const Files chosen = files_in(folder_from("MIOPEN_CK_LIB_PATH", {}), prefix);
  return chosen.empty() ? files_in(library.parent_path(), prefix) : chosen;
}

Files runtime_files(const SharedLibrary& library) {
  std::set<std::string> files;
  for (const char* function : {"hipMalloc", "hsa_init", "hiprtcCompileProgram", "amd_comgr_get_version"})
    files.insert(library.file_with(function));
  files.erase("");
  return {files.begin(), files.end()};
}

void warn_of_foreign_runtime(Installation& installation, const SharedLibrary& library) {
  const std::string loaded = library.file_with("hipMalloc");
  const Files own = files_in(fs::path(library.path()).parent_path(), "libamdhip64.so");
  const auto is_loaded = [&](const std::string& file) {
    std::error_code ignored;
    return fs::equivalent(file, loaded, ignored);
  };
  if (loaded.empty() || own.empty() || std::ranges::any_of(own, is_loaded)) return;
  installation.warnings.push_back(
      fmt::format("MIOpen runs on {}, and not on the HIP runtime beside it: put {} first in LD_LIBRARY_PATH",
                  loaded, fs::path(own.front()).parent_path().string()));
}

std::uint64_t add_content(std::uint64_t key, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string block(1 << 20, '\0');
  while (file) {
    file.read(block.data(), std::ssize(block));
    key = mix(key + std::hash<std::string_view>{}({block.data(), static_cast<std::size_t>(file.gcount())}));
  }
  if (!file.eof()) throw CannotRun("cannot read " + path + ", which MIOPEN_CUSTOM_CACHE_DIR is keyed by");
  return key;
}

}  // namespace

std::string file_with_solvers(const SharedLibrary& library) {
  const std::string wrapped = library.file_with("miopenCreate_impl");
  return wrapped.empty() ? library.path() : wrapped;
}

Installation survey(const SharedLibrary& library, std::string_view architecture) {
  const fs::path file = file_with_solvers(library);
  Installation installation;
  add_databases(installation, file, std::string(architecture));
  installation.parts["composable_kernel"] = composable_kernel_files(file, std::string(architecture));
  installation.parts["runtime"] = runtime_files(library);
  warn_of_foreign_runtime(installation, library);
  return installation;
}

std::string build_key(const SharedLibrary& library, const Installation& installation) {
  std::uint64_t key = add_content(0, file_with_solvers(library));
  for (const auto& [part, files] : installation.parts) {
    if (part == kFindDb) continue;
    for (const std::string& file : files) key = add_content(key, file);
  }
  return fmt::format("{:016x}", key);
}

}  // namespace convwatch::agent::miopen
