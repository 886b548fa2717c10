#include "agent/client/spool.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "agent/client/files.h"
#include "protocol/run.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;

fs::path default_root() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  if (const fs::path state = variable("XDG_STATE_HOME"); !state.empty()) return state / "convwatch/spool";
  fs::path home = variable("HOME");
  if (const passwd* user = home.empty() ? getpwuid(getuid()) : nullptr) home = user->pw_dir;
  return home / ".local/state/convwatch/spool";
}

// Percent-encoded, so that two addresses never share a folder.
std::string folder_name(std::string_view url) {
  std::string name;
  for (const unsigned char c : url) {
    const bool plain = std::isalnum(c) != 0 || c == '.' || c == '-';
    name += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return name;
}

std::vector<fs::path> waiting_in(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".json") entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace

Spool::Spool(const fs::path& root, std::string_view server_url)
    : folder_((root.empty() ? default_root() : root) / folder_name(server_url)) {}

fs::path Spool::add(std::string_view run_json) const {
  fs::create_directories(folder_);
  fs::path entry = folder_ / fmt::format("{:017}-{}.json", now().time_since_epoch().count(), new_run_id());
  write_file(entry, run_json);
  return entry;
}

std::vector<fs::path> Spool::waiting() const {
  return waiting_in(folder_);
}

std::vector<fs::path> Spool::other_folders() const {
  std::vector<fs::path> folders;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_.parent_path(), absent)) {
    if (entry.path() != folder_ && !waiting_in(entry.path()).empty()) folders.push_back(entry.path());
  }
  return folders;
}

void Spool::remove(const fs::path& entry) {
  std::error_code sent_again_later;
  fs::remove(entry, sent_again_later);
}

fs::path Spool::set_aside(const fs::path& entry) {
  const fs::path kept = entry.string() + ".refused";
  std::error_code error;
  fs::rename(entry, kept, error);
  return error ? entry : kept;
}

}  // namespace convwatch::agent
