#include "agent/client/files.h"

#include <dirent.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "protocol/input_error.h"
#include "protocol/run.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
  void operator()(DIR* folder) const { closedir(folder); }
};
using File = std::unique_ptr<std::FILE, Close>;

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// A link counts too: renaming over it would replace the link, and /dev/stdout is one.
bool is_written_in_place(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(path, absent);
  return fs::exists(status) && !fs::is_regular_file(status);
}

bool put(std::FILE* file, std::string_view content) {
  return file != nullptr && std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
         std::fflush(file) == 0;
}

[[noreturn]] void throw_write_error(int code, const fs::path& path) {
  throw std::system_error(code, std::generic_category(), "cannot write " + one_line(path.string()));
}

}  // namespace

std::string read_file(const fs::path& path) {
  const File opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"));
  std::FILE* file = path == "-" ? stdin : opened.get();
  std::string content;
  std::array<char, 1 << 16> block{};
  while (file != nullptr && std::feof(file) == 0 && std::ferror(file) == 0) {
    content.append(block.data(), std::fread(block.data(), 1, block.size(), file));
  }
  if (file == nullptr || std::ferror(file) != 0) {
    throw InputError(fmt::format("cannot read {}: {}", one_line(path.string()), std::strerror(errno)));
  }
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  if (path == "-" || is_written_in_place(path)) {
    const File opened(path == "-" ? nullptr : std::fopen(path.c_str(), "wbe"));
    if (!put(path == "-" ? stdout : opened.get(), content)) throw_write_error(errno, path);
    return;
  }
  const fs::path draft = folder_of(path) / ("." + new_run_id() + ".part");
  const File file(std::fopen(draft.c_str(), "wbxe"));
  if (!put(file.get(), content) || fsync(fileno(file.get())) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const int code = errno;
    std::remove(draft.c_str());
    throw_write_error(code, path);
  }
  // Makes the new name durable. Some network file systems refuse this, and the file is there all the same.
  if (const std::unique_ptr<DIR, Close> folder{opendir(folder_of(path).c_str())}) fsync(dirfd(folder.get()));
}

bool is_plain_file(const fs::path& path) {
  return !path.empty() && path != "-" && !is_written_in_place(path);
}

void require_writable(const fs::path& path, std::string_view flag) {
  if (path.empty() || path == "-") return;
  std::error_code absent;
  const fs::path checked =
      is_written_in_place(path) && fs::exists(path, absent) ? path : folder_of(path) / ".";
  const int code = fs::is_directory(path, absent) ? EISDIR : access(checked.c_str(), W_OK) != 0 ? errno : 0;
  if (code != 0) {
    throw InputError(
        fmt::format("{}: cannot write {}: {}", flag, one_line(path.string()), std::strerror(code)));
  }
}

}  // namespace convwatch::agent
