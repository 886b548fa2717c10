#include "agent/worker/library/loader/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "agent/wire/job.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;

// Archives and CI artifacts often lose the link libMIOpen.so.1, and keep libMIOpen.so.1.0.
std::set<std::string> versioned_files(const fs::path& folder, const std::vector<std::string>& names) {
  std::set<std::string> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string file = entry.path().filename();
    const auto is_its_version = [&](const fs::path& name) {
      const std::string stem = name.filename().string() + ".";
      return file.starts_with(stem) && file.find_first_not_of("0123456789.", stem.size()) == file.npos;
    };
    if (entry.is_regular_file(ignored) && std::ranges::any_of(names, is_its_version))
      files.insert(fs::canonical(entry));
  }
  return files;
}

std::vector<std::string> files_to_try(const std::string& path, const std::vector<std::string>& names) {
  if (path.empty()) return names;
  // An absolute path keeps dlopen from taking the system's library for a bare file name.
  const fs::path given = fs::absolute(path);
  std::error_code ignored;
  if (!fs::is_directory(given, ignored)) return {given};
  const std::array folders{given, given / "lib", given / "lib64"};
  for (const fs::path& folder : folders) {
    for (const fs::path name : names) {
      const fs::path file = folder / name.filename();
      if (fs::exists(file, ignored)) return {file};
    }
  }
  for (const fs::path& folder : folders) {
    const std::set<std::string> files = versioned_files(folder, names);
    if (files.size() > 1)
      throw CannotRun(fmt::format("name one of {} as the library", fmt::join(files, " and ")));
    if (!files.empty()) return {*files.begin()};
  }
  throw CannotRun(given.string() + " holds no " + fs::path(names.at(0)).filename().string());
}

std::string loaded_file(void* handle, const std::string& fallback) {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) return fallback;
  std::error_code error;
  const fs::path file = fs::canonical(map->l_name, error);
  return error ? fallback : file.string();
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& path, const std::vector<std::string>& names) {
  std::string reason;
  for (const std::string& file : files_to_try(path, names)) {
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (handle_ != nullptr) {
      path_ = loaded_file(handle_, file);
      return;
    }
    reason.append(reason.empty() ? "" : "; ").append(dlerror());
  }
  throw CannotRun("cannot load " + reason);
}

SharedLibrary::~SharedLibrary() {
  dlclose(handle_);
}

std::string SharedLibrary::file_with(const char* function) const {
  Dl_info object{};
  const void* found = address(function);
  if (found == nullptr || dladdr(found, &object) == 0) return {};
  std::error_code error;
  const fs::path file = fs::canonical(object.dli_fname, error);
  return error ? object.dli_fname : file.string();
}

void* SharedLibrary::address(const char* name) const {
  return dlsym(handle_, name);
}

void* SharedLibrary::required_address(const char* name) const {
  if (void* found = address(name)) return found;
  throw CannotRun(path_ + " has no function " + name + ": it is another library, or an unsupported version");
}

}  // namespace convwatch::agent
