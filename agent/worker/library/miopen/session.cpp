#include "agent/worker/library/miopen/session.h"

namespace convwatch::agent::miopen {

Session::Session(const SharedLibrary& library, Device& device, std::string architecture, Selection selection)
    : api(library),
      device(device),
      architecture(std::move(architecture)),
      selection(selection),
      handle(new_handle()) {
  api.call(api.get_version, &version[0], &version[1], &version[2]);
}

Owned<Handle> Session::new_handle() const {
  return api.create(api.create_handle, api.destroy_handle, device.stream());
}

void Session::require_type(DataType type) const {
  // These are the cards for which MIOpen has TF32 kernels.
  const bool has_tf32 = architecture.empty() || architecture == "gfx942" || architecture.starts_with("gfx95");
  if (type == DataType::tf32 && !has_tf32) throw Failure(Status::unsupported, architecture + " has no TF32");
}

void Session::settle() const {
  if (!device.healthy()) throw Failure(Status::error, "a solver that MIOpen's Find tried broke the device");
}

Handle* Session::handle_for(DataType type) {
  if (type != DataType::tf32) return handle.get();
  if (!tf32_handle) tf32_handle = new_handle();
  return tf32_handle->get();
}

}  // namespace convwatch::agent::miopen
