#include "server/app/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace convwatch::server {

void check_call(long result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
}

File::File(const std::filesystem::path& path, int flags)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0600)) {
  check_call(descriptor_, "cannot open " + path.string());
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool File::try_lock() const {
  const int result = flock(descriptor_, LOCK_EX | LOCK_NB);
  if (result < 0 && errno == EWOULDBLOCK) return false;
  check_call(result, "cannot lock a file in the data folder");
  return true;
}

}  // namespace convwatch::server
