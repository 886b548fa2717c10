// A stand-in for libamdhip64.so.6, on which a real MIOpen's host code runs: a made-up card, host memory, and
// launches that move a clock and compute nothing. It shows calls, solvers and workspaces, and never numbers.
//
// STAND_IN_CARD is "ARCHITECTURE COMPUTE_UNITS NAME". STAND_IN_LOG names a file that gets a line for each
// event. A launch fails if its kernel's name holds STAND_IN_FAILS. With STAND_IN_SPOILS_CAPTURE, a capture is
// invalidated and, as in ROCm 6.2, never ends.
#include <elf.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "test/doubles/hip/stand_in.h"

namespace {

enum Code {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotFound = 500,
  kLaunchFailure = 719,
  kCaptureInvalidated = 901
};

constexpr std::size_t kMemoryBytes = std::size_t{64} << 30;
// Larger buffers stay mere address space.
constexpr std::size_t kLargestWrite = 16 << 20;

struct Card {
  std::string architecture;
  int compute_units = 0;
  std::string name;
};

struct Event {
  double ms = 0;
};

struct Module {
  std::string code;  // empty unless it is a real code object
};

struct Function {
  std::string name;
};

using Shape = std::array<unsigned, 3>;

// A captured launch, as hipKernelNodeParams.
struct Node {
  Shape block;
  void** extra;
  const Function* function;
  Shape grid;
  void** arguments;
  unsigned shared_bytes;
};

using Graph = std::vector<Node>;
Graph* capturing = nullptr;

const Function* function_named(const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, Function> functions;
  const std::scoped_lock lock(mutex);
  return &functions.try_emplace(name, Function{name}).first->second;
}

std::string variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

Card card() {
  Card card;
  std::istringstream words(variable("STAND_IN_CARD", "gfx90a:sramecc+:xnack- 104 AMD Instinct MI210"));
  words >> card.architecture >> card.compute_units >> std::ws;
  std::getline(words, card.name);
  return card;
}

std::atomic<double> clock_ms = 0;
std::mutex memory_mutex;
std::map<const char*, std::size_t> buffers;
// As in ROCm 7, later successes do not clear it.
thread_local int last_error = kSuccess;

int fail(int code) {
  return last_error = code;
}

// Of the allocation that holds `data`, from there on; 0 if there is none.
std::size_t bytes_from(const void* data) {
  const std::scoped_lock lock(memory_mutex);
  const auto* address = static_cast<const char*>(data);
  auto found = buffers.upper_bound(address);
  if (found == buffers.begin()) return 0;
  --found;
  const auto offset = static_cast<std::size_t>(address - found->first);
  return offset < found->second ? found->second - offset : 0;
}

std::size_t free_bytes() {
  const std::scoped_lock lock(memory_mutex);
  std::size_t free = kMemoryBytes;
  for (const auto& [data, bytes] : buffers) free -= bytes;
  return free;
}

template <class Object>
int create(Object** object, Object value = {}) {
  *object = new Object(std::move(value));
  return kSuccess;
}

template <class Object>
int destroy(Object* object) {
  delete object;
  return kSuccess;
}

int launch(const Function* function, Shape grid = {1, 1, 1}, Shape block = {1, 1, 1}) {
  if (capturing != nullptr) {
    capturing->push_back({.block = block, .function = function, .grid = grid});
    return kSuccess;
  }
  const std::string failing = variable("STAND_IN_FAILS");
  if (!failing.empty() && function->name.find(failing) != std::string::npos) {
    stand_in_log("failed " + function->name);
    return fail(kLaunchFailure);
  }
  stand_in_run(function->name, function->name.find("naive") != std::string::npos ? 100 : 2);
  return kSuccess;
}

}  // namespace

void stand_in_log(const std::string& line) {
  std::ofstream(variable("STAND_IN_LOG", "/dev/null"), std::ios::app) << line + '\n';
}

void stand_in_run(const std::string& name, double ms) {
  if (capturing != nullptr) {
    launch(function_named(name));
    return;
  }
  stand_in_log("launch " + name);
  clock_ms += ms;
}

// Functions that only succeed leave their arguments out, which the calling convention allows.
#define SUCCEEDS(name) \
  int name() {         \
    return kSuccess;   \
  }

extern "C" {

SUCCEEDS(hipInit)
SUCCEEDS(hipSetDevice)
SUCCEEDS(hipStreamSynchronize)
SUCCEEDS(hipStreamWaitEvent)
SUCCEEDS(hipEventSynchronize)

int hipDeviceSynchronize() {
  stand_in_log("synchronize");
  return kSuccess;
}
int hipGetLastError() {
  if (last_error != kSuccess) stand_in_log("error read");
  return std::exchange(last_error, kSuccess);
}
const char* hipGetErrorString(int code) {
  return code == kOutOfMemory ? "out of memory" : code == kLaunchFailure ? "launch failure" : "invalid value";
}
int hipRuntimeGetVersion(int* version) {
  *version = 60'400'000;
  return kSuccess;
}

int hipGetDeviceCount(int* count) {
  *count = 1;
  return kSuccess;
}
int hipGetDevice(int* device) {
  *device = 0;
  return kSuccess;
}
int hipDeviceGetPCIBusId(char* address, int length) {
  std::strncpy(address, "FFFF:FF:1F.0", length);
  return kSuccess;
}
int hipDeviceTotalMem(std::size_t* bytes) {
  *bytes = kMemoryBytes;
  return kSuccess;
}

int hipDeviceGetAttribute(int* value, int attribute) {
  const std::map<int, int> values{{56, 1024},                  // threads in a block
                                  {63, card().compute_units},  //
                                  {74, 65536},                 // bytes of shared memory in a block
                                  {87, 64},                    // threads in a wavefront
                                  {10017, 25'000}};            // kHz of the wall clock
  *value = values.contains(attribute) ? values.at(attribute) : 0;
  return kSuccess;
}

int hipGetDevicePropertiesR0600(char* properties) {
  const Card made_up = card();
  const int wavefront = 64;
  std::memset(properties, 0, 1472);
  made_up.name.copy(properties, 255);
  std::memcpy(properties + 288, &kMemoryBytes, sizeof kMemoryBytes);
  std::memcpy(properties + 308, &wavefront, sizeof wavefront);
  std::memcpy(properties + 388, &made_up.compute_units, sizeof made_up.compute_units);
  made_up.architecture.copy(properties + 1160, 255);
  return kSuccess;
}

int hipMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = free_bytes();
  *total = kMemoryBytes;
  return kSuccess;
}
int hipMalloc(void** data, std::size_t bytes) {
  *data = nullptr;
  if (bytes == 0) return kSuccess;
  stand_in_log("allocate " + std::to_string(bytes));
  if (bytes > free_bytes()) return fail(kOutOfMemory);
  void* mapped =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return fail(kOutOfMemory);
  const std::scoped_lock lock(memory_mutex);
  buffers[static_cast<char*>(*data = mapped)] = bytes;
  return kSuccess;
}
int hipFree(void* data) {
  const std::scoped_lock lock(memory_mutex);
  const auto buffer = buffers.extract(static_cast<char*>(data));
  if (buffer) munmap(data, buffer.mapped());
  return buffer || data == nullptr ? kSuccess : fail(kInvalidValue);
}
int hipHostMalloc(void** data, std::size_t bytes) {
  return hipMalloc(data, bytes);
}
int hipHostFree(void* data) {
  return hipFree(data);
}
int hipMemPtrGetInfo(void* data, std::size_t* bytes) {
  *bytes = bytes_from(data);
  return kSuccess;
}
int hipMemsetAsync(void* data, int value, std::size_t bytes) {
  if (bytes > bytes_from(data)) return fail(kInvalidValue);
  if (bytes <= kLargestWrite) std::memset(data, value, bytes);
  return kSuccess;
}
int hipMemcpy(void* to, const void* from, std::size_t bytes) {
  if (bytes > std::max(bytes_from(to), bytes_from(from))) return fail(kInvalidValue);
  if (bytes <= kLargestWrite) std::memmove(to, from, bytes);
  return kSuccess;
}
int hipMemcpyAsync(void* to, const void* from, std::size_t bytes) {
  return hipMemcpy(to, from, bytes);
}
int hipMemcpyWithStream(void* to, const void* from, std::size_t bytes) {
  return hipMemcpy(to, from, bytes);
}

int hipStreamCreate(int** stream) {
  return create(stream);
}
int hipStreamCreateWithFlags(int** stream) {
  return create(stream);
}
int hipStreamDestroy(int* stream) {
  return destroy(stream);
}

int hipEventCreate(Event** event) {
  return create(event);
}
int hipEventCreateWithFlags(Event** event, unsigned flags) {
  stand_in_log("event " + std::to_string(flags));
  return create(event);
}
int hipEventDestroy(Event* event) {
  return destroy(event);
}
int hipEventRecord(Event* event) {
  if (event != nullptr) event->ms = clock_ms;
  return kSuccess;
}
int hipEventElapsedTime(float* ms, const Event* start, const Event* stop) {
  *ms = static_cast<float>(stop->ms - start->ms);
  return kSuccess;
}

int hipModuleLoad(Module** module) {
  return create(module);
}
int hipModuleLoadData(Module** module, const char* code) {
  if (std::strncmp(code, ELFMAG, SELFMAG) != 0) return create(module);
  Elf64_Ehdr header;
  std::memcpy(&header, code, sizeof header);
  stand_in_log("code for machine " + std::to_string(header.e_flags & 0xff));
  return create(module, Module{std::string(code, header.e_shoff)});
}
int hipModuleUnload(Module* module) {
  return destroy(module);
}
int hipModuleGetFunction(const Function** function, const Module* module, const char* name) {
  const bool absent =
      !module->code.empty() && module->code.find(name + std::string(".kd")) == std::string::npos;
  if (absent) return fail(kNotFound);
  *function = function_named(name);
  return kSuccess;
}

int hipModuleLaunchKernel(const Function* function) {
  return launch(function);
}
int hipModuleLaunchCooperativeKernel(const Function* function) {
  return launch(function);
}
int hipExtModuleLaunchKernel(const Function* function, unsigned threads_x, unsigned threads_y,
                             unsigned threads_z, unsigned x, unsigned y, unsigned z, std::size_t, void*,
                             void**, void**, Event* start, Event* stop) {
  hipEventRecord(start);
  const int code = launch(function, {threads_x / x, threads_y / y, threads_z / z}, {x, y, z});
  hipEventRecord(stop);
  return code;
}

int hipStreamBeginCapture() {
  return create(&capturing);
}
int hipStreamEndCapture(void*, Graph** graph) {
  if (!variable("STAND_IN_SPOILS_CAPTURE").empty()) return fail(kCaptureInvalidated);
  *graph = std::exchange(capturing, nullptr);
  return kSuccess;
}
int hipGraphDestroy(Graph* graph) {
  return destroy(graph);
}
int hipGraphGetNodes(const Graph* graph, const Node** nodes, std::size_t* count) {
  *count = graph->size();
  if (nodes != nullptr) std::ranges::transform(*graph, nodes, [](const Node& node) { return &node; });
  return kSuccess;
}
int hipGraphNodeGetType(const Node*, int* type) {
  *type = 0;
  return kSuccess;
}
int hipGraphKernelNodeGetParams(const Node* node, Node* copy) {
  *copy = *node;
  return kSuccess;
}
int hipGraphChildGraphNodeGetGraph() {
  return fail(kInvalidValue);
}

// No kernel is linked in, so none has a stub on the host.
const char* hipKernelNameRefByPtr() {
  return nullptr;
}
int hipFuncGetAttributes() {
  return fail(kInvalidValue);
}
const char* hipKernelNameRef(const Function* function) {
  return function->name.c_str();
}
int hipFuncGetAttribute(int* value, int attribute) {
  const std::map<int, int> values{{1, 4096},  // shared bytes
                                  {3, 16},    // scratch bytes
                                  {4, 96}};   // registers
  *value = values.at(attribute);
  return kSuccess;
}

}  // extern "C"
