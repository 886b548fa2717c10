#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/worker/library/loader/shared_library.h"
#include "protocol/ops/terms.h"

// oneDNN's C interface, declared here because one agent loads releases 2 and 3, whose headers exclude each
// other.
namespace convwatch::agent::onednn {

// Any of the library's objects. It must not outlive its Api.
using Handle = std::shared_ptr<void>;
using Dims = std::array<std::int64_t, 12>;

enum class Type { f16 = 1, bf16 = 2, f32 = 3, s8 = 5 };
enum class Algorithm { direct = 1, winograd = 2 };
enum class Query {
  src = 129,
  diff_src = 130,
  weights = 131,
  diff_weights = 132,
  dst = 133,
  diff_dst = 134,
  scratchpad = 136
};
enum class Slot {
  src = 1,
  src_iter = 2,
  src_iter_c = 3,
  dst = 17,
  dst_iter = 18,
  dst_iter_c = 19,
  weights = 33,
  weights_iter = 34,
  bias = 41,
  workspace = 64,
  scratchpad = 80,
  diff_src = 129,
  diff_dst = 145,
  diff_weights = 161
};

// Each tensor's gradient has a slot too.
inline constexpr int kGradientBit = 128;
constexpr Slot gradient_of(Slot slot) {
  return static_cast<Slot>(static_cast<int>(slot) | kGradientBit);
}
constexpr Slot value_of(Slot slot) {
  return static_cast<Slot>(static_cast<int>(slot) & ~kGradientBit);
}
constexpr bool is_gradient(Slot slot) {
  return slot != value_of(slot);
}

struct Argument {
  Slot slot;
  void* memory;
};

struct Convolution {
  Direction direction;
  Handle x;  // memory descriptors
  Handle w;
  Handle y;
  Dims strides;
  Dims gaps;  // dilation less one
  Dims padding;
};

enum class CellKind { relu, tanh, lstm, lbr_gru };

// In the order in which oneDNN's functions take them.
inline constexpr std::array kRecurrentSlots{Slot::src,     Slot::src_iter,     Slot::src_iter_c,
                                            Slot::weights, Slot::weights_iter, Slot::bias,
                                            Slot::dst,     Slot::dst_iter,     Slot::dst_iter_c};

// A recurrent primitive for training. Both directions are concatenated.
struct Recurrent {
  CellKind cell;
  bool bidirectional;
  bool backward;
  std::map<Slot, Handle> tensors;  // memory descriptors
};

// Calls throw Failure.
class Api {
 public:
  // Throws CannotRun.
  explicit Api(const std::string& path);

  const std::string& path() const { return library_.path(); }
  std::string version() const;
  std::string commit() const;
  // Nothing unless the library was built with OpenMP.
  std::optional<int> threads() const;

  // A memory descriptor. Without strides, each implementation chooses the layout.
  Handle describe(int rank, const Dims& dims, Type type, const Dims* strides) const;
  std::size_t bytes(const void* descriptor) const;
  bool equal(const void* descriptor, const void* other) const;

  // Primitive descriptors, the library's choice first.
  std::vector<Handle> implementations(const Convolution& convolution, Algorithm algorithm) const;
  // `forward` is the implementation that a backward pass builds on, or null.
  std::vector<Handle> implementations(const Recurrent& recurrent, const Handle& forward) const;
  std::string name(const Handle& implementation) const;
  // A memory descriptor that the implementation owns.
  const void* query(const Handle& implementation, Query what) const;
  // The same by slot. It is null or empty where the implementation takes nothing.
  const void* argument(const Handle& implementation, Slot slot) const;

  Handle primitive(const Handle& implementation) const;
  Handle memory(const void* descriptor, void* data) const;
  void execute(const Handle& primitive, std::span<const Argument> arguments) const;
  void reorder(const void* from_descriptor, void* from, const void* to_descriptor, void* to) const;

 private:
  struct Version {
    int major;
    int minor;
    int patch;
    const char* hash;
  };

  // The types of the arguments are the function's signature.
  template <class Return = int, class... Arguments>
  Return call(const char* function, Arguments... arguments) const {
    return library_.get<Return(Arguments...)>(function)(arguments...);
  }

  template <class... Arguments>
  Handle create(const char* function, const char* destroy, Arguments... arguments) const;
  Handle own(void* object, const char* destroy) const;

  std::vector<Handle> implementations_v2(const Convolution& convolution, Algorithm algorithm) const;
  std::vector<Handle> implementations_v3(const Convolution& convolution, Algorithm algorithm) const;
  template <class... Arguments>
  std::vector<Handle> recurrent_implementations(const std::string& stem, const void* forward,
                                                Arguments... arguments) const;
  // `code` is the answer of the call that made the first argument.
  std::vector<Handle> iterate_v2(const void* operation, int code, const void* forward) const;
  std::vector<Handle> iterate_v3(void* cursor, int code, const char* function) const;

  SharedLibrary library_;
  Version version_;
  // These two are timed, so they are looked up once.
  int (*execute_)(void*, void*, int, const Argument*);
  int (*wait_)(void*);
  Handle engine_;
  Handle stream_;
  Handle attributes_;
};

}  // namespace convwatch::agent::onednn
