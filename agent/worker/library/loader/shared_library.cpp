#include "agent/worker/library/loader/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "agent/wire/job.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> files_to_try(const std::string& path, const std::vector<std::string>& names) {
  if (path.empty()) return names;
  // An absolute path keeps dlopen from taking the system's library for a bare file name.
  const fs::path given = fs::absolute(path);
  std::error_code ignored;
  if (!fs::is_directory(given, ignored)) return {given};
  for (const char* folder : {"", "lib", "lib64"}) {
    for (const fs::path name : names) {
      const fs::path file = given / folder / name.filename();
      if (fs::exists(file, ignored)) return {file};
    }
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
