#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "agent/worker/library/cudnn/api.h"

namespace convwatch::agent::cudnn {

// Owns one backend descriptor. The Api outlives it. Calls throw Failure.
class Descriptor {
 public:
  Descriptor(const Api& api, Kind kind);

  void* raw() const { return raw_.get(); }

  template <typename T>
  void set(Attribute name, const T& value) {
    set_values(name, value_type(value), 1, &value);
  }
  template <typename T>
  void set(Attribute name, const std::vector<T>& values) {
    set_values(name, value_type(T{}), static_cast<std::int64_t>(values.size()), values.data());
  }
  void set(Attribute name, const Descriptor& value);
  void set_handle(Attribute name, void* handle);
  void set_text(Attribute name, const std::string& text);

  // `what` names the descriptor in an error.
  void finalize(const char* what);
  // False where cuDNN declines, for whatever reason.
  bool try_finalize();

  template <typename T>
  T get(Attribute name) const {
    T value{};
    get_values(name, value_type(value), 1, &value);
    return value;
  }
  template <typename T>
  std::vector<T> get_list(Attribute name, std::int64_t most) const {
    std::vector<T> values(most);
    values.resize(get_values(name, value_type(T{}), most, values.data()));
    return values;
  }
  std::string get_text(Attribute name) const;
  std::int64_t count_descriptors(Attribute name) const;
  std::vector<Descriptor> get_descriptors(Attribute name, Kind kind, std::int64_t most) const;

 private:
  void set_values(Attribute name, ValueType type, std::int64_t count, const void* values);
  // Returns how many were written.
  std::int64_t get_values(Attribute name, ValueType type, std::int64_t most, void* values) const;

  const Api* api_;
  std::unique_ptr<void, Code (*)(void*)> raw_;
};

}  // namespace convwatch::agent::cudnn
