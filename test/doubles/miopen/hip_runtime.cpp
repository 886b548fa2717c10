// Just enough of libamdhip64 to be recognised as a HIP runtime.
#include <cstddef>

extern "C" int hipMalloc(void** /*memory*/, std::size_t /*bytes*/) {
  constexpr int kNoDevice = 100;
  return kNoDevice;
}
