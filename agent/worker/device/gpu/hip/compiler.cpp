#include "agent/worker/device/gpu/hip/compiler.h"

#include <fmt/format.h>

#include <array>

#include "agent/wire/job.h"
#include "agent/worker/device/gpu/hip/api.h"

namespace convwatch::agent::gpu {
namespace {

constexpr std::size_t kShownLogBytes = 1500;

class Program {
 public:
  Program(const SharedLibrary& hiprtc, const std::string& source) : hiprtc_(hiprtc) {
    using Create = int(void**, const char*, const char*, int, const char**, const char**);
    require(hiprtc_.get<Create>("hiprtcCreateProgram")(&handle_, source.c_str(), "convwatch.cu", 0, nullptr,
                                                       nullptr));
  }
  ~Program() { destroy_(&handle_); }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  bool compile(const std::string& architecture) {
    const std::string target = "--offload-arch=" + architecture;
    std::array options{target.c_str(), "-std=c++17", "-O3"};
    return hiprtc_.get<int(void*, int, const char**)>("hiprtcCompileProgram")(
               handle_, static_cast<int>(options.size()), options.data()) == 0;
  }

  std::string code() const { return fetch("hiprtcGetCodeSize", "hiprtcGetCode"); }
  std::string log() const { return fetch("hiprtcGetProgramLogSize", "hiprtcGetProgramLog"); }

 private:
  void require(int code) const {
    if (code == 0) return;
    throw CannotRun(fmt::format("{} failed: {}", hiprtc_.path(),
                                hiprtc_.get<const char*(int)>("hiprtcGetErrorString")(code)));
  }

  std::string fetch(const char* get_size, const char* get) const {
    std::size_t size = 0;
    require(hiprtc_.get<int(void*, std::size_t*)>(get_size)(handle_, &size));
    std::string bytes(size, '\0');
    if (size > 0) require(hiprtc_.get<int(void*, char*)>(get)(handle_, bytes.data()));
    return bytes;
  }

  const SharedLibrary& hiprtc_;
  int (*destroy_)(void**) = hiprtc_.get<int(void**)>("hiprtcDestroyProgram");
  void* handle_ = nullptr;
};

}  // namespace

std::string compile(const std::string& source, const std::string& architecture) {
  const SharedLibrary hiprtc("", {compiler_library()});
  // The agent shows this if the worker dies, as it does in ROCm 6.4's hiprtc for an unknown architecture.
  fmt::print(stderr, "compiling our kernels for {} with {}\n", architecture, hiprtc.path());
  Program program(hiprtc, source);
  if (program.compile(architecture)) return program.code();
  throw CannotRun(fmt::format("{} cannot compile our kernels for {}: {}", hiprtc.path(), architecture,
                              program.log().substr(0, kShownLogBytes)));
}

}  // namespace convwatch::agent::gpu
