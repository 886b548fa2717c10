#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace convwatch::agent {

// Run documents that one server has not acknowledged yet, as plain files in a folder of that server's own.
// Agents may share a spool: at worst a run is sent twice, which is harmless.
class Spool {
 public:
  // An empty `root` is $XDG_STATE_HOME/convwatch/spool, or the same below ~/.local/state.
  Spool(const std::filesystem::path& root, std::string_view server_url);

  // On disk when this returns. Throws std::system_error.
  std::filesystem::path add(std::string_view run_json) const;

  // Oldest first.
  std::vector<std::filesystem::path> waiting() const;

  // The folders of other addresses in which runs wait.
  std::vector<std::filesystem::path> other_folders() const;

  static void remove(const std::filesystem::path& entry);

  // Keeps a run that the server will never take, without sending it again. Returns where it is.
  static std::filesystem::path set_aside(const std::filesystem::path& entry);

 private:
  std::filesystem::path folder_;
};

}  // namespace convwatch::agent
