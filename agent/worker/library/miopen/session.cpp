#include "agent/worker/library/miopen/session.h"

namespace convwatch::agent::miopen {

Session::Session(const SharedLibrary& library, Device& device, Selection selection)
    : api(library), device(device), selection(selection), handle(new_handle()) {}

Owned<Handle> Session::new_handle() const {
  return api.create(api.create_handle, api.destroy_handle, device.stream());
}

Handle* Session::handle_for(DataType type) {
  if (type != DataType::tf32) return handle.get();
  if (!tf32_handle) tf32_handle = new_handle();
  return tf32_handle->get();
}

}  // namespace convwatch::agent::miopen
