#include "agent/worker/library/cudnn/cudnn_library.h"

#include "agent/worker/library/ahead/planned_ahead.h"
#include "agent/worker/library/cudnn/conv.h"
#include "agent/worker/library/cudnn/rnn.h"

namespace convwatch::agent {
namespace cudnn {
namespace {

class Cudnn final : public Library {
 public:
  Cudnn(Device& device, const std::string& path) : device_(device), stream_(device.stream()), api_(path) {
    try {
      handles_.push_back(open_handle());
    } catch (const Failure& failure) {
      throw CannotRun(api_.path() + ": " + failure.what());
    }
  }

  StringMap environment() const override {
    return {{"library", "cudnn"}, {"library_version", api_.version()}, {"library_path", api_.path()}};
  }

  std::vector<Compilation> plan_ahead(const Lookahead& ahead) override {
    while (std::ssize(handles_) < ahead.threads) handles_.emplace_back(nullptr, api_.destroy_handle);
    const auto open = [&](std::string_view key, int thread) {
      if (!handles_[thread]) handles_[thread] = open_handle();
      return solvers_on(handles_[thread], key);
    };
    return planned_.plan(ahead, open, [&] { device_.enter_thread(); });
  }

  void restore_ahead(const Compilation& compiled, const std::string& saved) override {
    planned_.restore(compiled, saved);
  }

  std::unique_ptr<Solvers> solvers(std::string_view key) override {
    std::unique_ptr<Solvers> ready = planned_.take(key);
    return ready ? std::move(ready) : solvers_on(handles_.front(), key);
  }

 private:
  using Handle = std::unique_ptr<void, Code (*)(void*)>;

  Handle open_handle() const {
    void* raw = nullptr;
    api_.check(api_.create_handle(&raw), "start");
    Handle handle(raw, api_.destroy_handle);
    api_.check(api_.set_stream(raw, stream_), "use our stream");
    return handle;
  }

  std::unique_ptr<Solvers> solvers_on(const Handle& handle, std::string_view key) const {
    if (operation_of(key) == "conv") return conv_solvers(api_, handle.get(), key);
    if (operation_of(key) == "rnn") return rnn_solvers(api_, handle.get(), device_, key);
    throw no_such_operation("cuDNN", key);
  }

  Device& device_;
  void* stream_;
  Api api_;
  std::vector<Handle> handles_;  // no two threads may use one at a time
  PlannedAhead planned_;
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
