#include "agent/worker/library/miopen/fresh_state.h"

#include <cstdlib>
#include <string>
#include <system_error>

#include "agent/wire/job.h"

namespace convwatch::agent::miopen {

namespace fs = std::filesystem;

FreshState::FreshState() try {
  std::string name = fs::temp_directory_path() / "convwatch-miopen-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  folder_ = name;
  fs::create_directory(folder_ / "db");
  fs::create_directory(folder_ / "cache");
  setenv("MIOPEN_USER_DB_PATH", (folder_ / "db").c_str(), /*replace=*/1);
  setenv("MIOPEN_CUSTOM_CACHE_DIR", (folder_ / "cache").c_str(), /*replace=*/0);
} catch (const std::system_error& error) {
  throw CannotRun(std::string("cannot make an empty user database for MIOpen: ") + error.what());
}

FreshState::~FreshState() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace convwatch::agent::miopen
