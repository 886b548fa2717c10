#pragma once

#include <filesystem>
#include <utility>

namespace convwatch::server {

// An open file or folder.
class File {
 public:
  // `flags` are open(2)'s; a new file is for its owner only. Throws std::system_error, which names the path.
  File(const std::filesystem::path& path, int flags);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File();

  int descriptor() const { return descriptor_; }

  // Takes the lock, unless another opening of the file has it. It lasts until this one is closed, here and in
  // every process that inherited it.
  bool try_lock() const;

 private:
  int descriptor_;
};

// Throws std::system_error for errno if a system call's `result` is negative.
void check_call(long result, const std::string& what);

}  // namespace convwatch::server
