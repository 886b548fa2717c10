#include "agent/worker/library/cudnn/descriptor.h"

#include <algorithm>

namespace convwatch::agent::cudnn {

Descriptor::Descriptor(const Api& api, Kind kind) : api_(&api), raw_(nullptr, api.destroy_descriptor) {
  void* raw = nullptr;
  api.check(api.create_descriptor(kind, &raw), "create a descriptor");
  raw_.reset(raw);
}

void Descriptor::set(Attribute name, const Descriptor& value) {
  void* const raw = value.raw();
  set_values(name, ValueType::descriptor, 1, &raw);
}

void Descriptor::set_handle(Attribute name, void* handle) {
  set_values(name, ValueType::handle, 1, &handle);
}

void Descriptor::set_text(Attribute name, const std::string& text) {
  set_values(name, ValueType::character, std::ssize(text), text.c_str());
}

std::string Descriptor::get_text(Attribute name) const {
  std::int64_t count = 0;
  api_->check(api_->get_attribute(raw(), name, ValueType::character, 0, &count, nullptr), "size a text");
  std::string text(count, '\0');
  text.resize(get_values(name, ValueType::character, count, text.data()));
  return text;
}

void Descriptor::finalize(const char* what) {
  api_->check_support(api_->finalize(raw()), what);
}

bool Descriptor::try_finalize() {
  return api_->finalize(raw()) == Code::success;
}

std::int64_t Descriptor::count_descriptors(Attribute name) const {
  std::int64_t count = 0;
  api_->check(api_->get_attribute(raw(), name, ValueType::descriptor, 0, &count, nullptr), "count a list");
  return count;
}

std::vector<Descriptor> Descriptor::get_descriptors(Attribute name, Kind kind, std::int64_t most) const {
  std::vector<Descriptor> descriptors;
  if (most == 0) return descriptors;
  // cuDNN fills in descriptors that the caller has made.
  std::vector<void*> raws(most);
  descriptors.reserve(most);
  for (void*& raw : raws) raw = descriptors.emplace_back(*api_, kind).raw();
  const std::int64_t count = get_values(name, ValueType::descriptor, most, raws.data());
  descriptors.erase(descriptors.begin() + count, descriptors.end());
  return descriptors;
}

void Descriptor::set_values(Attribute name, ValueType type, std::int64_t count, const void* values) {
  api_->check_support(api_->set_attribute(raw(), name, type, count, values), "an attribute");
}

std::int64_t Descriptor::get_values(Attribute name, ValueType type, std::int64_t most, void* values) const {
  std::int64_t count = 0;
  api_->check(api_->get_attribute(raw(), name, type, most, &count, values), "read an attribute");
  return std::min(count, most);
}

}  // namespace convwatch::agent::cudnn
