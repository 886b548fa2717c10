// MIOpen as of ROCm 7.1: 64-bit descriptors, TF32 and Find 2.0.
#include <algorithm>
#include <map>

#include "test/doubles/miopen/solvers.h"

const miopen_double::Release miopen_double::kRelease{.version = {3, 5, 1}, .has_tf32 = true};

using namespace miopen_double;

namespace {

enum TensorId { kX = 1, kW = 2, kY = 3 };

struct FindProblem : Object {
  Direction direction = kForward;
  Geometry geometry;
  std::map<int, Shape> shapes;
};

struct FindOptions : Object {
  Workspace workspace;
  std::map<int, void*> buffers;
};

struct FoundSolution : Object {
  std::uint64_t id = 0;
};

}  // namespace

extern "C" {

int miopenSetTensorDescriptorV2(void* tensor, int type, int rank, const std::size_t* lengths,
                                const std::size_t* strides) {
  as<Tensor>(tensor).shape = make_shape(type, {lengths, lengths + rank}, {strides, strides + rank});
  if (strides[0] > INT32_MAX) log_event("large stride " + std::to_string(strides[0]));
  return kSuccess;
}

int miopenSetNdTensorDescriptorWithLayout(void* tensor, int type, int layout, const int* lengths, int rank) {
  constexpr int kNhwc = 1, kNdhwc = 8;
  require(layout == (rank == 4 ? kNhwc : kNdhwc), "the layout is not channels-last, or not of this rank");
  std::vector<std::int64_t> strides(rank, 1);
  std::int64_t stride = lengths[1];
  for (int axis = rank - 1; axis >= 2; stride *= lengths[axis--]) strides[axis] = stride;
  strides[0] = stride;
  as<Tensor>(tensor).shape = make_shape(type, {lengths, lengths + rank}, strides);
  return kSuccess;
}

int miopenSetConvolutionFindMode(void* convolution, int mode) {
  as<Convolution>(convolution).geometry.find_mode = mode;
  return kSuccess;
}

int miopenCreateConvProblem(void** problem, void* convolution, int direction) {
  require(direction >= kForward && direction <= kBackwardWeights, "unknown direction");
  create<FindProblem>(problem);
  as<FindProblem>(*problem).direction = static_cast<Direction>(direction);
  as<FindProblem>(*problem).geometry = as<Convolution>(convolution).geometry;
  return kSuccess;
}
int miopenDestroyProblem(void* problem) {
  return destroy<FindProblem>(problem);
}
int miopenCreateFindOptions(void** options) {
  return create<FindOptions>(options);
}
int miopenDestroyFindOptions(void* options) {
  return destroy<FindOptions>(options);
}
int miopenDestroySolution(void* solution) {
  return destroy<FoundSolution>(solution);
}

int miopenSetProblemTensorDescriptor(void* problem, int id, void* tensor) {
  require(as<FindProblem>(problem).shapes.emplace(id, as<Tensor>(tensor).shape).second,
          "a tensor was set twice");
  return kSuccess;
}

int miopenSetFindOptionPreallocatedWorkspace(void* options, void* data, std::size_t bytes) {
  as<FindOptions>(options).workspace = {data, bytes};
  return kSuccess;
}

int miopenSetFindOptionPreallocatedTensor(void* options, int id, void* data) {
  as<FindOptions>(options).buffers.emplace(id, data);
  return kSuccess;
}

// ConvTensors that are not preallocated would double the memory, so they are refused as null buffers.
int miopenFindSolutions(void* handle, void* find_problem, void* find_options, void** solutions,
                        std::size_t* count, std::size_t capacity) {
  auto& given = as<FindProblem>(find_problem);
  auto& options = as<FindOptions>(find_options);
  auto& shapes = given.shapes;
  const Problem problem = make_problem(given.direction, shapes[kX], shapes[kW], shapes[kY], given.geometry);
  const Buffers buffers =
      make_buffers(problem, options.buffers[kX], options.buffers[kW], options.buffers[kY]);
  const std::vector<Solution> found = find(as<Handle>(handle), problem, buffers, options.workspace);
  *count = std::min(capacity, found.size());
  for (std::size_t i = 0; i < *count; ++i) {
    create<FoundSolution>(&solutions[i]);
    as<FoundSolution>(solutions[i]).id = found[i].id;
  }
  return kSuccess;
}

int miopenGetSolutionSolverId(void* solution, std::uint64_t* id) {
  *id = as<FoundSolution>(solution).id;
  return kSuccess;
}

int miopenGetSolverIdConvAlgorithm(std::uint64_t id, int* algorithm) {
  return api_call([&] { *algorithm = algorithm_of(id); });
}

}  // extern "C"
