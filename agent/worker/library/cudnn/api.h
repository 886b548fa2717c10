#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "agent/worker/library/cudnn/constants.h"
#include "agent/worker/library/loader/shared_library.h"

namespace convwatch::agent::cudnn {

// The functions of a loaded cuDNN.
class Api {
 public:
  // `path` is the user's --library, or empty. Throws CannotRun.
  explicit Api(const std::string& path);

  const std::string& path() const { return library_->path(); }
  const SharedLibrary& library() const { return *library_; }
  // Such as "9.19.0".
  std::string version() const;

  // Throws Failure unless the code is success. `action` completes "cuDNN could not ...".
  void check(Code code, const char* action) const;
  // The same for a call that describes `what` to cuDNN, where a refused parameter means unsupported.
  void check_support(Code code, const char* what) const;

  Code (*create_handle)(void**);
  Code (*destroy_handle)(void*);
  Code (*set_stream)(void* handle, void* stream);
  Code (*create_descriptor)(Kind, void**);
  Code (*destroy_descriptor)(void*);
  Code (*set_attribute)(void*, Attribute, ValueType, std::int64_t count, const void* values);
  Code (*get_attribute)(void*, Attribute, ValueType, std::int64_t most, std::int64_t* count, void* values);
  Code (*finalize)(void*);
  Code (*execute)(void* handle, void* plan, void* variant_pack);

 private:
  std::string explain(Code code) const;

  std::unique_ptr<SharedLibrary> library_;
  std::size_t version_;
  const char* (*error_name_)(Code);
  void (*last_error_)(char*, std::size_t);
};

}  // namespace convwatch::agent::cudnn
