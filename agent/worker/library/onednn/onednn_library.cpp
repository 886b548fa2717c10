#include "agent/worker/library/onednn/onednn_library.h"

#include <fmt/format.h>

#include "agent/worker/library/onednn/conv.h"
#include "agent/worker/library/onednn/rnn.h"

namespace convwatch::agent {
namespace onednn {
namespace {

class OnednnLibrary : public Library {
 public:
  explicit OnednnLibrary(const std::string& path) : api_(path) {}

  StringMap environment() const override {
    StringMap environment{
        {"library", "oneDNN"}, {"library_version", api_.version()}, {"library_path", api_.path()}};
    if (const std::string commit = api_.commit(); !commit.empty()) environment["library_commit"] = commit;
    if (const auto threads = api_.threads()) environment["library_threads"] = fmt::to_string(*threads);
    return environment;
  }

  std::unique_ptr<Solvers> solvers(std::string_view key) override {
    if (operation_of(key) == "conv") return conv_solvers(api_, key);
    if (operation_of(key) == "rnn") return rnn_solvers(api_, key);
    throw no_such_operation("oneDNN", key);
  }

 private:
  Api api_;
};

}  // namespace
}  // namespace onednn

std::unique_ptr<Library> load_onednn(Device& /*device*/, const Setup& setup) {
  return std::make_unique<onednn::OnednnLibrary>(setup.library);
}

}  // namespace convwatch::agent
