#include "agent/worker/library/cudnn/locate.h"

#include <array>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "agent/wire/job.h"

namespace convwatch::agent::cudnn {
namespace {

namespace fs = std::filesystem;

constexpr const char* kName = "libcudnn.so.9";

struct PipeCloser {
  void operator()(FILE* pipe) const { pclose(pipe); }
};

// Empty if there is no Python or it has no cuDNN.
fs::path installed_by_pip() {
  const std::unique_ptr<FILE, PipeCloser> python(
      popen(R"(python3 -c 'import sys; print(*sys.path, sep="\n")' 2>/dev/null </dev/null)", "re"));
  std::array<char, 4096> line{};
  while (python && std::fgets(line.data(), line.size(), python.get()) != nullptr) {
    const std::string text = line.data();
    fs::path file = fs::path(text.substr(0, text.find('\n'))) / "nvidia/cudnn/lib" / kName;
    std::error_code ignored;
    // Python also lists the working directory, which is no place to take code from unasked.
    if (file.is_absolute() && fs::exists(file, ignored)) return file;
  }
  return {};
}

}  // namespace

std::unique_ptr<SharedLibrary> open_library(const std::string& path) {
  const std::vector<std::string> names{kName};
  try {
    return std::make_unique<SharedLibrary>(path, names);
  } catch (const CannotRun& error) {
    if (!path.empty()) throw;
    const fs::path file = installed_by_pip();
    if (!file.empty()) return std::make_unique<SharedLibrary>(file, names);
    throw CannotRun(std::string(error.what()) +
                    "; python3 has none either. Install cuDNN 9 or give --library");
  }
}

void load_parts_beside(const SharedLibrary& shim) {
  for (const char* part : {"graph", "engines_precompiled", "engines_runtime_compiled", "heuristic"}) {
    const fs::path file = fs::path(shim.path()).replace_filename(std::string("libcudnn_") + part + ".so.9");
    std::error_code ignored;
    if (fs::exists(file, ignored)) const SharedLibrary stays_mapped(file, {});
  }
}

void preload(const std::string& path) try {
  load_parts_beside(SharedLibrary(path, {kName}));
} catch (const std::exception&) {
  return;
}

}  // namespace convwatch::agent::cudnn
