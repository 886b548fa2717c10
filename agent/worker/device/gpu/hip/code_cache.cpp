#include "agent/worker/device/gpu/hip/code_cache.h"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

namespace convwatch::agent::gpu {
namespace {

namespace fs = std::filesystem;

// Each nightly of ROCm adds an entry.
constexpr std::chrono::days kKept{60};
constexpr std::size_t kDigestLength = 16;

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

fs::path cache_folder() {
  const auto absolute = [](const char* folder) { return folder != nullptr && *folder == '/'; };
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); absolute(cache))
    return fs::path(cache) / "convwatch/kernels";
  const char* home = std::getenv("HOME");
  return absolute(home) ? fs::path(home) / ".cache/convwatch/kernels" : fs::path();
}

// An entry is the code and then its digest: the runtime takes code without a size, and trusts it.
std::string read_entry(const fs::path& file) {
  std::ostringstream content;
  content << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string entry = content.str();
  if (entry.size() <= kDigestLength) return {};
  std::string code = entry.substr(0, entry.size() - kDigestLength);
  return entry.ends_with(digest(code)) ? code : std::string();
}

// Workers on several cards, and on several machines, may do this at once.
void write_entry(const fs::path& file, const std::string& code) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  const fs::path unfinished = fmt::format("{}.{:x}", file.string(), std::random_device{}());
  std::ofstream(unfinished, std::ios::binary) << code << digest(code);
  fs::rename(unfinished, file, error);
}

void remove_old_entries(const fs::path& folder) {
  const auto oldest = fs::file_time_type::clock::now() - kKept;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code gone;
    if (entry->last_write_time(gone) < oldest && !gone) fs::remove(entry->path(), gone);
  }
}

}  // namespace

std::string cached_code(const std::string& recipe, const std::function<std::string()>& make) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return make();
  const fs::path file = folder / (digest(recipe) + ".co");
  std::string code = read_entry(file);
  if (code.empty()) {
    code = make();
    remove_old_entries(folder);
    write_entry(file, code);
  }
  return code;
}

}  // namespace convwatch::agent::gpu
