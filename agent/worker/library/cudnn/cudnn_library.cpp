#include "agent/worker/library/cudnn/cudnn_library.h"

#include "agent/worker/library/cudnn/conv.h"

namespace convwatch::agent {
namespace cudnn {
namespace {

class Cudnn final : public Library {
 public:
  Cudnn(Device& device, const std::string& path) : api_(path), handle_(nullptr, api_.destroy_handle) {
    try {
      void* handle = nullptr;
      api_.check(api_.create_handle(&handle), "start");
      handle_.reset(handle);
      api_.check(api_.set_stream(handle, device.stream()), "use our stream");
    } catch (const Failure& failure) {
      throw CannotRun(api_.path() + ": " + failure.what());
    }
  }

  StringMap environment() const override {
    return {{"library", "cudnn"}, {"library_version", api_.version()}, {"library_path", api_.path()}};
  }

  std::unique_ptr<Solvers> solvers(std::string_view key) override {
    if (operation_of(key) == "conv") return conv_solvers(api_, handle_.get(), key);
    throw no_such_operation("cuDNN", key);
  }

 private:
  Api api_;
  std::unique_ptr<void, Code (*)(void*)> handle_;
};

}  // namespace
}  // namespace cudnn

std::unique_ptr<Library> load_cudnn(Device& device, const Setup& setup) {
  if (setup.selection == Selection::immediate) {
    throw CannotRun("cuDNN has no immediate mode: select heuristic or find");
  }
  return std::make_unique<cudnn::Cudnn>(device, setup.library);
}

}  // namespace convwatch::agent
