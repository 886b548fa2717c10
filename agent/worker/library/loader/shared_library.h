#pragma once

#include <string>
#include <vector>

namespace convwatch::agent {

// A library opened with dlopen. Its code stays mapped after it is closed, since solver libraries leave
// threads and exit handlers behind.
class SharedLibrary {
 public:
  // `path` is the user's --library: a file, or a folder that holds one of `names`, perhaps under lib/ or
  // lib64/, or with a longer version. If it is empty, `names` are tried in turn on the system's search path;
  // a name may be absolute. Throws CannotRun with the loader's reasons.
  SharedLibrary(const std::string& path, const std::vector<std::string>& names);
  ~SharedLibrary();
  SharedLibrary(const SharedLibrary&) = delete;
  SharedLibrary& operator=(const SharedLibrary&) = delete;

  // The file that was loaded, with links resolved.
  const std::string& path() const { return path_; }

  // The file that holds `function`: this one, or one that it depends on. Empty if none does.
  std::string file_with(const char* function) const;

  // Null if the library lacks it.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address(name));
  }

  // Throws CannotRun if the library lacks it.
  template <class Function>
  Function* get(const char* name) const {
    return reinterpret_cast<Function*>(required_address(name));
  }

 private:
  void* address(const char* name) const;
  void* required_address(const char* name) const;

  void* handle_ = nullptr;
  std::string path_;
};

}  // namespace convwatch::agent
