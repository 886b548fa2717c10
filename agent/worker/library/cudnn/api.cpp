#include "agent/worker/library/cudnn/api.h"

#include <fmt/format.h>

#include <array>

#include "agent/wire/job.h"
#include "agent/worker/library/cudnn/locate.h"

namespace convwatch::agent::cudnn {
namespace {

constexpr std::size_t kOldestVersion = 90000;

bool in_category(Code code, Code category) {
  return static_cast<int>(code) / 1000 == static_cast<int>(category) / 1000;
}

Status status_of(Code code) {
  if (code == Code::device_allocation_failed || code == Code::host_allocation_failed) {
    return Status::out_of_memory;
  }
  return in_category(code, Code::not_supported) ? Status::unsupported : Status::error;
}

template <typename Function>
void bind(const SharedLibrary& library, Function*& pointer, const char* name) {
  pointer = library.get<Function>(name);
}

}  // namespace

Api::Api(const std::string& path)
    : library_(open_library(path)), version_(library_->get<std::size_t()>("cudnnGetVersion")()) {
  if (version_ < kOldestVersion) {
    throw CannotRun(fmt::format("{} is cuDNN {}; version 9 is needed", library_->path(), version_ / 1000));
  }
  load_parts_beside(*library_);
  bind(*library_, create_handle, "cudnnCreate");
  bind(*library_, destroy_handle, "cudnnDestroy");
  bind(*library_, set_stream, "cudnnSetStream");
  bind(*library_, create_descriptor, "cudnnBackendCreateDescriptor");
  bind(*library_, destroy_descriptor, "cudnnBackendDestroyDescriptor");
  bind(*library_, set_attribute, "cudnnBackendSetAttribute");
  bind(*library_, get_attribute, "cudnnBackendGetAttribute");
  bind(*library_, finalize, "cudnnBackendFinalize");
  bind(*library_, execute, "cudnnBackendExecute");
  bind(*library_, error_name_, "cudnnGetErrorString");
  bind(*library_, last_error_, "cudnnGetLastErrorString");
}

std::string Api::version() const {
  return fmt::format("{}.{}.{}", version_ / 10000, version_ / 100 % 100, version_ % 100);
}

void Api::check(Code code, const char* action) const {
  if (code == Code::success) return;
  throw Failure(status_of(code), fmt::format("cuDNN could not {}: {}", action, explain(code)));
}

void Api::check_support(Code code, const char* what) const {
  if (code == Code::success) return;
  const Status status = in_category(code, Code::bad_param) ? Status::unsupported : status_of(code);
  throw Failure(status, fmt::format("cuDNN refused {}: {}", what, explain(code)));
}

std::string Api::explain(Code code) const {
  std::array<char, 1024> reason{};
  last_error_(reason.data(), reason.size() - 1);
  const std::string name = error_name_(code);
  return reason.front() == '\0' ? name : fmt::format("{} ({})", name, reason.data());
}

}  // namespace convwatch::agent::cudnn
