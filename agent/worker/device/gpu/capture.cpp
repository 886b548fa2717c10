#include "agent/worker/device/gpu/capture.h"

#include <array>
#include <memory>
#include <vector>

#include "agent/worker/device/gpu/handles.h"
#include "agent/worker/library/loader/shared_library.h"

namespace convwatch::agent::gpu {
namespace {

using Graph = GPU(Graph_t);
using Node = GPU(GraphNode_t);

struct DestroyGraph {
  void operator()(Graph graph) const { static_cast<void>(GPU(GraphDestroy)(graph)); }
};

Kernel::Shape shape_of(const std::array<unsigned, 3>& sizes) {
  return {sizes[0], sizes[1], sizes[2]};
}

#ifdef CONVWATCH_HIP

bool can_describe() {
  return can_capture();
}

// A node holds either a module's function, or the host's stub of a kernel that was linked in.
Kernel describe(Node node) {
  hipKernelNodeParams launch{};
  require(hipGraphKernelNodeGetParams(node, &launch), "describe a launch");
  hipFuncAttributes attributes{};
  const char* name = hipKernelNameRefByPtr(launch.func, nullptr);
  if (name != nullptr) {
    require(hipFuncGetAttributes(&attributes, launch.func), "describe a kernel");
  } else {
    auto* const function = static_cast<hipFunction_t>(launch.func);
    const auto attribute = [&](hipFunction_attribute which) {
      int value = 0;
      require(hipFuncGetAttribute(&value, which, function), "describe a kernel");
      return value;
    };
    name = hipKernelNameRef(function);
    attributes.numRegs = attribute(kFunctionRegisters);
    attributes.sharedSizeBytes = attribute(kFunctionSharedBytes);
    attributes.localSizeBytes = attribute(kFunctionLocalBytes);
  }
  if (name == nullptr) throw Failure(Status::error, "HIP could not name a kernel");
  return {.name = name,
          .grid = shape_of(launch.gridDim),
          .block = shape_of(launch.blockDim),
          .registers = attributes.numRegs,
          .shared_bytes = attributes.sharedSizeBytes + launch.sharedMemBytes,
          .scratch_bytes = attributes.localSizeBytes};
}

#else

// CUDA_KERNEL_NODE_PARAMS_v2, and values of CUfunction_attribute.
struct KernelNode {
  void* function;  // null where the launch named `kernel`
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  void** arguments;
  void** extra;
  void* kernel;
  void* context;
};
constexpr int kSharedBytes = 1;
constexpr int kLocalBytes = 3;
constexpr int kRegisters = 4;

// Our copy of the runtime knows only our own kernels. The driver knows all.
const SharedLibrary& driver() {
  static const SharedLibrary library("", {"libcuda.so.1"});
  return library;
}

template <class... Arguments>
void ask_driver(const char* function, Arguments... arguments) {
  if (driver().get<int(Arguments...)>(function)(arguments...) != 0)
    throw Failure(Status::error, std::string("CUDA could not describe a kernel: ") + function + " failed");
}

// From CUDA 12.3 on.
bool can_describe() {
  return driver().find<void()>("cuFuncGetName") != nullptr;
}

Kernel describe(Node node) {
  KernelNode launch{};
  ask_driver("cuGraphKernelNodeGetParams_v2", node, &launch);
  if (launch.function == nullptr) ask_driver("cuKernelGetFunction", &launch.function, launch.kernel);
  const char* name = nullptr;
  ask_driver("cuFuncGetName", &name, launch.function);
  const auto attribute = [&](int which) {
    int value = 0;
    ask_driver("cuFuncGetAttribute", &value, which, launch.function);
    return std::int64_t{value};
  };
  return {.name = name,
          .grid = shape_of(launch.grid),
          .block = shape_of(launch.block),
          .registers = attribute(kRegisters),
          .shared_bytes = attribute(kSharedBytes) + launch.shared_bytes,
          .scratch_bytes = attribute(kLocalBytes)};
}

#endif

void collect(Graph graph, Kernels& launches) {
  std::size_t count = 0;
  require(GPU(GraphGetNodes)(graph, nullptr, &count), "count a graph's nodes");
  if (count == 0) return;
  std::vector<Node> nodes(count);
  require(GPU(GraphGetNodes)(graph, nodes.data(), &count), "list a graph's nodes");
  for (Node node : nodes) {
    GPU(GraphNodeType) type{};
    require(GPU(GraphNodeGetType)(node, &type), "tell a node's type");
    if (type == GPU(GraphNodeTypeKernel)) {
      launches.push_back(describe(node));
    } else if (type == GPU(GraphNodeTypeMemset)) {
      launches.push_back({.name = "memset"});
    } else if (type == GPU(GraphNodeTypeMemcpy)) {
      launches.push_back({.name = "memcpy"});
    } else if (type == GPU(GraphNodeTypeGraph)) {
      Graph inner = nullptr;
      require(GPU(GraphChildGraphNodeGetGraph)(node, &inner), "open a nested graph");
      collect(inner, launches);
    }
  }
}

}  // namespace

// Relaxed, since the graph never runs: a library may allocate as it launches.
Kernels capture_launches(Stream stream, const std::function<void()>& launch) {
  if (!can_describe()) return {};
  require(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeRelaxed)), "begin a capture");
  launch();
  Graph raw = nullptr;
  require(GPU(StreamEndCapture)(stream, &raw), "capture the launch");
  const std::unique_ptr<std::remove_pointer_t<Graph>, DestroyGraph> graph(raw);
  Kernels launches;
  collect(raw, launches);
  return launches;
}

}  // namespace convwatch::agent::gpu
