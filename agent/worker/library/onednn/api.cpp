#include "agent/worker/library/onednn/api.h"

#include <fmt/format.h>

#include <tuple>

#include "agent/wire/job.h"

namespace convwatch::agent::onednn {
namespace {

enum Code { kSuccess, kOutOfMemory, kInvalidArguments, kUnimplemented, kNoMoreImplementations };

constexpr int kCpuEngine = 1;
constexpr unsigned kInOrder = 1;
constexpr int kUserScratchpad = 1;
constexpr int kStrictMath = 0;
constexpr int kAnyLayout = 1;
constexpr int kForwardTraining = 64;
constexpr int kBackward = 128;
constexpr int kQueryName = 8;
constexpr int kQueryArgument = 255;
constexpr const void* kNone = nullptr;

// Release 2 has its caller hold these structs, of 696 and about 6,000 bytes.
using MemoryDescriptorV2 = std::array<std::int64_t, 256>;
using OperationDescriptorV2 = std::array<std::int64_t, 4096>;

void require(int code, const char* function) {
  if (code == kSuccess) return;
  if (code == kOutOfMemory) throw Failure(Status::out_of_memory, fmt::format("{}: out of memory", function));
  if (code == kUnimplemented) throw Failure(Status::unsupported, fmt::format("{}: unimplemented", function));
  if (code == kInvalidArguments) throw Failure(Status::error, fmt::format("{}: invalid arguments", function));
  throw Failure(Status::error, fmt::format("{}: oneDNN status {}", function, code));
}

// oneDNN answers "invalid arguments" to convolutions that exist but that it cannot express.
bool is_refusal(int code) {
  return code == kUnimplemented || code == kInvalidArguments;
}

}  // namespace

Handle Api::own(void* object, const char* destroy) const {
  return {object, library_.get<int(void*)>(destroy)};
}

template <class... Arguments>
Handle Api::create(const char* function, const char* destroy, Arguments... arguments) const {
  void* object = nullptr;
  require(call(function, &object, arguments...), function);
  return own(object, destroy);
}

Api::Api(const std::string& path)
    : library_(path, {"libdnnl.so.3", "libdnnl.so.3.6", "libdnnl.so.2", "libdnnl.so"}),
      version_(*call<const Version*>("dnnl_version")) {
  if (version_.major != 2 && version_.major != 3) {
    throw CannotRun(
        fmt::format("{} is oneDNN {}; releases 2 and 3 are supported", library_.path(), version()));
  }
  execute_ = library_.get<int(void*, void*, int, const Argument*)>("dnnl_primitive_execute");
  wait_ = library_.get<int(void*)>("dnnl_stream_wait");
  engine_ = create("dnnl_engine_create", "dnnl_engine_destroy", kCpuEngine, std::size_t{0});
  stream_ = create("dnnl_stream_create", "dnnl_stream_destroy", engine_.get(), kInOrder);
  attributes_ = create("dnnl_primitive_attr_create", "dnnl_primitive_attr_destroy");
  // The scratchpad is then our workspace, which is poisoned and guarded.
  constexpr const char* kSetScratchpad = "dnnl_primitive_attr_set_scratchpad_mode";
  require(call(kSetScratchpad, attributes_.get(), kUserScratchpad), kSetScratchpad);
  // fp32 stays strict whatever ONEDNN_DEFAULT_FPMATH_MODE says. Early releases have no other mode.
  constexpr const char* kSetMath = "dnnl_primitive_attr_set_fpmath_mode";
  if (auto* set = library_.find<int(void*, int)>(kSetMath))
    require(set(attributes_.get(), kStrictMath), kSetMath);
}

std::string Api::version() const {
  return fmt::format("{}.{}.{}", version_.major, version_.minor, version_.patch);
}

std::string Api::commit() const {
  return version_.hash == nullptr || std::string_view(version_.hash) == "N/A" ? "" : version_.hash;
}

std::optional<int> Api::threads() const {
  auto* const max_threads = library_.find<int()>("omp_get_max_threads");
  return max_threads != nullptr ? std::optional(max_threads()) : std::nullopt;
}

Handle Api::describe(int rank, const Dims& dims, Type type, const Dims* strides) const {
  if (version_.major >= 3) {
    constexpr const char* kDestroy = "dnnl_memory_desc_destroy";
    return strides != nullptr
               ? create("dnnl_memory_desc_create_with_strides", kDestroy, rank, dims.data(), type,
                        strides->data())
               : create("dnnl_memory_desc_create_with_tag", kDestroy, rank, dims.data(), type, kAnyLayout);
  }
  Handle descriptor = std::make_shared<MemoryDescriptorV2>();
  require(strides != nullptr
              ? call("dnnl_memory_desc_init_by_strides", descriptor.get(), rank, dims.data(), type,
                     strides->data())
              : call("dnnl_memory_desc_init_by_tag", descriptor.get(), rank, dims.data(), type, kAnyLayout),
          "dnnl_memory_desc_init");
  return descriptor;
}

std::size_t Api::bytes(const void* descriptor) const {
  return call<std::size_t>("dnnl_memory_desc_get_size", descriptor);
}

bool Api::equal(const void* descriptor, const void* other) const {
  return call("dnnl_memory_desc_equal", descriptor, other) != 0;
}

std::vector<Handle> Api::implementations(const Convolution& convolution, Algorithm algorithm) const {
  return version_.major >= 3 ? implementations_v3(convolution, algorithm)
                             : implementations_v2(convolution, algorithm);
}

std::vector<Handle> Api::implementations_v2(const Convolution& c, Algorithm algorithm) const {
  const auto operation = std::make_unique<OperationDescriptorV2>();
  const auto init = [&](const char* function, auto... leading) {
    return call(function, operation->data(), leading..., c.y.get(), c.strides.data(), c.gaps.data(),
                c.padding.data(), c.padding.data());
  };
  int code = kSuccess;
  if (c.direction == Direction::fwd) {
    code = init("dnnl_dilated_convolution_forward_desc_init", kForwardTraining, algorithm, c.x.get(),
                c.w.get(), kNone);
  } else if (c.direction == Direction::dgrad) {
    code = init("dnnl_dilated_convolution_backward_data_desc_init", algorithm, c.x.get(), c.w.get());
  } else {
    code =
        init("dnnl_dilated_convolution_backward_weights_desc_init", algorithm, c.x.get(), c.w.get(), kNone);
  }
  return iterate_v2(operation->data(), code, kNone);
}

std::vector<Handle> Api::iterate_v2(const void* operation, int code, const void* forward) const {
  void* first = nullptr;
  if (code == kSuccess) {
    code = call("dnnl_primitive_desc_iterator_create", &first, operation, attributes_.get(), engine_.get(),
                forward);
  }
  if (is_refusal(code)) return {};
  require(code, "dnnl_primitive_desc_iterator_create");

  const Handle iterator = own(first, "dnnl_primitive_desc_iterator_destroy");
  std::vector<Handle> found;
  for (; code != kNoMoreImplementations; code = call("dnnl_primitive_desc_iterator_next", first)) {
    require(code, "dnnl_primitive_desc_iterator_next");
    void* fetched = call<void*>("dnnl_primitive_desc_iterator_fetch", first);
    if (fetched == nullptr) require(kOutOfMemory, "dnnl_primitive_desc_iterator_fetch");
    found.push_back(own(fetched, "dnnl_primitive_desc_destroy"));
  }
  return found;
}

std::vector<Handle> Api::implementations_v3(const Convolution& c, Algorithm algorithm) const {
  void* cursor = nullptr;
  const auto [strides, gaps, padding] = std::array{c.strides.data(), c.gaps.data(), c.padding.data()};
  int code = kSuccess;
  if (c.direction == Direction::fwd) {
    code = call("dnnl_convolution_forward_primitive_desc_create", &cursor, engine_.get(), kForwardTraining,
                algorithm, c.x.get(), c.w.get(), kNone, c.y.get(), strides, gaps, padding, padding,
                attributes_.get());
  } else if (c.direction == Direction::dgrad) {
    code = call("dnnl_convolution_backward_data_primitive_desc_create", &cursor, engine_.get(), algorithm,
                c.x.get(), c.w.get(), c.y.get(), strides, gaps, padding, padding, kNone, attributes_.get());
  } else {
    code = call("dnnl_convolution_backward_weights_primitive_desc_create", &cursor, engine_.get(), algorithm,
                c.x.get(), c.w.get(), kNone, c.y.get(), strides, gaps, padding, padding, kNone,
                attributes_.get());
  }
  return iterate_v3(cursor, code, "dnnl_convolution_primitive_desc_create");
}

std::vector<Handle> Api::iterate_v3(void* cursor, int code, const char* function) const {
  if (is_refusal(code)) return {};
  require(code, function);

  const Handle owner = own(cursor, "dnnl_primitive_desc_destroy");
  std::vector<Handle> found;
  for (; code != kNoMoreImplementations; code = call("dnnl_primitive_desc_next_impl", cursor)) {
    require(code, "dnnl_primitive_desc_next_impl");
    found.push_back(create("dnnl_primitive_desc_clone", "dnnl_primitive_desc_destroy", cursor));
  }
  return found;
}

template <class... Arguments>
std::vector<Handle> Api::recurrent_implementations(const std::string& stem, const void* forward,
                                                   Arguments... arguments) const {
  const std::string function = fmt::format("dnnl_{}_{}_{}", stem, forward != nullptr ? "backward" : "forward",
                                           version_.major >= 3 ? "primitive_desc_create" : "desc_init");
  const int kind = forward != nullptr ? kBackward : kForwardTraining;
  if (version_.major < 3) {
    const auto operation = std::make_unique<OperationDescriptorV2>();
    return iterate_v2(operation->data(), call(function.c_str(), operation->data(), kind, arguments...),
                      forward);
  }
  void* cursor = nullptr;
  const int code =
      forward != nullptr
          ? call(function.c_str(), &cursor, engine_.get(), kind, arguments..., forward, attributes_.get())
          : call(function.c_str(), &cursor, engine_.get(), kind, arguments..., attributes_.get());
  return iterate_v3(cursor, code, function.c_str());
}

std::vector<Handle> Api::implementations(const Recurrent& r, const Handle& forward) const {
  const bool is_v3 = version_.major >= 3;
  const std::tuple direction{(r.bidirectional ? 2 : 0) + (is_v3 ? 1 : 0)};
  const std::tuple flags{0U};
  // `list` gives a cell's descriptors, which a backward pass follows with those of the gradients.
  const auto ask = [&](const char* stem, auto before, auto list, auto after) {
    const auto values = list([&](Slot slot) -> const void* { return r.tensors.at(slot).get(); });
    const auto make = [&](auto... all) { return recurrent_implementations(stem, forward.get(), all...); };
    if (!r.backward) return std::apply(make, std::tuple_cat(before, values, after));
    const auto gradients =
        list([&](Slot slot) -> const void* { return r.tensors.at(gradient_of(slot)).get(); });
    return std::apply(make, std::tuple_cat(before, values, gradients, after));
  };
  const auto plain = [](auto of) {
    return std::tuple{of(Slot::src),  of(Slot::src_iter), of(Slot::weights), of(Slot::weights_iter),
                      of(Slot::bias), of(Slot::dst),      of(Slot::dst_iter)};
  };
  const auto lstm = [](auto... extras) {
    return [=](auto of) {
      return std::tuple{of(Slot::src),          of(Slot::src_iter),  of(Slot::src_iter_c), of(Slot::weights),
                        of(Slot::weights_iter), extras...,           of(Slot::bias),       of(Slot::dst),
                        of(Slot::dst_iter),     of(Slot::dst_iter_c)};
    };
  };
  if (r.cell == CellKind::lbr_gru) return ask("lbr_gru", direction, plain, flags);
  // Release 3 always takes the peephole's and the projection's weights.
  if (r.cell == CellKind::lstm)
    return is_v3 ? ask("lstm", direction, lstm(kNone, kNone), flags) : ask("lstm", direction, lstm(), flags);
  const int activation = r.cell == CellKind::relu ? (is_v3 ? 0x20 : 0x1f) : (is_v3 ? 0x21 : 0x2f);
  return ask("vanilla_rnn", std::tuple_cat(std::tuple{activation}, direction), plain,
             std::tuple{0U, 0.0F, 0.0F});
}

std::string Api::name(const Handle& implementation) const {
  const char* text = nullptr;
  require(call("dnnl_primitive_desc_query", implementation.get(), kQueryName, 0, &text),
          "dnnl_primitive_desc_query");
  return text;
}

const void* Api::query(const Handle& implementation, Query what) const {
  const void* descriptor = call<const void*>("dnnl_primitive_desc_query_md", implementation.get(), what, 0);
  if (descriptor == nullptr) require(kInvalidArguments, "dnnl_primitive_desc_query_md");
  return descriptor;
}

const void* Api::argument(const Handle& implementation, Slot slot) const {
  return call<const void*>("dnnl_primitive_desc_query_md", implementation.get(), kQueryArgument, slot);
}

Handle Api::primitive(const Handle& implementation) const {
  return create("dnnl_primitive_create", "dnnl_primitive_destroy", implementation.get());
}

Handle Api::memory(const void* descriptor, void* data) const {
  return create("dnnl_memory_create", "dnnl_memory_destroy", descriptor, engine_.get(), data);
}

void Api::execute(const Handle& primitive, std::span<const Argument> arguments) const {
  require(execute_(primitive.get(), stream_.get(), static_cast<int>(arguments.size()), arguments.data()),
          "dnnl_primitive_execute");
  require(wait_(stream_.get()), "dnnl_stream_wait");
}

void Api::reorder(const void* from_descriptor, void* from, const void* to_descriptor, void* to) const {
  const Handle implementation = create("dnnl_reorder_primitive_desc_create", "dnnl_primitive_desc_destroy",
                                       from_descriptor, engine_.get(), to_descriptor, engine_.get(), kNone);
  const Handle source = memory(from_descriptor, from);
  const Handle target = memory(to_descriptor, to);
  execute(primitive(implementation),
          std::array{Argument{Slot::src, source.get()}, Argument{Slot::dst, target.get()}});
}

}  // namespace convwatch::agent::onednn
