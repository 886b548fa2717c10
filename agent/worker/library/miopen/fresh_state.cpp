#include "agent/worker/library/miopen/fresh_state.h"

#include <cstdlib>
#include <string>
#include <system_error>

#include "agent/wire/job.h"

namespace convwatch::agent::miopen {

namespace fs = std::filesystem;

FreshState::FreshState(const std::function<std::string()>& build_key) try {
  // ROCm 6 knows a cached kernel by its name and options alone, whichever build compiled it.
  const char* named = std::getenv("MIOPEN_CUSTOM_CACHE_DIR");
  const fs::path kept =
      named != nullptr && *named != '\0' ? named / fs::path("build-" + build_key()) : fs::path();

  std::string name = fs::temp_directory_path() / "convwatch-miopen-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  folder_ = name;
  fs::create_directory(folder_ / "db");
  fs::create_directory(folder_ / "cache");
  setenv("MIOPEN_USER_DB_PATH", (folder_ / "db").c_str(), /*replace=*/1);
  setenv("MIOPEN_CUSTOM_CACHE_DIR", (kept.empty() ? folder_ / "cache" : kept).c_str(), /*replace=*/1);
} catch (const std::system_error& error) {
  throw CannotRun(std::string("cannot make an empty user database for MIOpen: ") + error.what());
}

FreshState::~FreshState() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace convwatch::agent::miopen
