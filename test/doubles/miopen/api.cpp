// The part of MIOpen's C API that every supported release has.
#include <algorithm>

#include "test/doubles/miopen/solvers.h"

using namespace miopen_double;

namespace {

// miopenConvAlgoPerf_t
struct Performance {
  int algorithm;
  float time;
  std::size_t memory;
};

Problem problem_of(void* handle, Direction direction, void* x, void* w, void* y, void* convolution) {
  as<Handle>(handle);
  return make_problem(direction, as<Tensor>(x).shape, as<Tensor>(w).shape, as<Tensor>(y).shape,
                      as<Convolution>(convolution).geometry);
}

int get_solutions(const Problem& problem, std::size_t capacity, std::size_t* count, Solution* solutions) {
  const std::vector<Solution> listed = listed_solutions(problem);
  *count = std::min(capacity, listed.size());
  std::copy_n(listed.begin(), *count, solutions);
  return kSuccess;
}

int get_find_workspace(const Problem& problem, std::size_t* bytes) {
  return api_call([&] { *bytes = find_workspace_bytes(problem); });
}

int get_solution_workspace(const Problem& problem, std::uint64_t id, std::size_t* bytes) {
  return api_call([&] { *bytes = solution_workspace_bytes(problem, id); });
}

int compile_solution(void* handle, const Problem& problem, std::uint64_t id) {
  return api_call([&] { compile(as<Handle>(handle), problem, id); });
}

int immediate(void* handle, const Problem& problem, Buffers given, Workspace workspace, std::uint64_t id) {
  const Buffers buffers = make_buffers(problem, given.x, given.w, given.y);
  return api_call([&] { run(as<Handle>(handle), problem, buffers, workspace, id); });
}

struct FindRequest {
  int wanted;
  int* returned;
  Performance* results;
  Workspace workspace;
  bool exhaustive;
};

int classic_find(void* handle, const Problem& problem, Buffers given, const FindRequest& request) {
  require(request.wanted >= 1, "Find must be asked for a result");
  require(!request.exhaustive, "an exhaustive Find tunes for hours");
  const Buffers buffers = make_buffers(problem, given.x, given.w, given.y);
  return api_call([&] {
    const std::vector<Solution> found = find(as<Handle>(handle), problem, buffers, request.workspace);
    *request.returned = std::min(request.wanted, static_cast<int>(found.size()));
    if (found.empty()) throw Error{kUnknownError, "No suitable algorithm"};
    for (int i = 0; i < *request.returned; ++i) {
      request.results[i] = {found[i].algorithm, found[i].time, found[i].workspace};
    }
  });
}

}  // namespace

extern "C" {

int miopenGetVersion(std::size_t* major, std::size_t* minor, std::size_t* patch) {
  *major = kRelease.version[0];
  *minor = kRelease.version[1];
  *patch = kRelease.version[2];
  return kSuccess;
}

const char* miopenGetErrorString(int status) {
  if (status == kBadParm) return "miopenStatusBadParm";
  return status == kNotImplemented ? "miopenStatusNotImplemented" : "miopenStatusUnknownError";
}

int miopenCreateWithStream(void** handle, void* stream) {
  open_databases();
  log_event(stream == nullptr ? "handle without stream" : "handle with stream");
  return create<Handle>(handle);
}
int miopenDestroy(void* handle) {
  return destroy<Handle>(handle);
}
int miopenCreateTensorDescriptor(void** tensor) {
  return create<Tensor>(tensor);
}
int miopenDestroyTensorDescriptor(void* tensor) {
  return destroy<Tensor>(tensor);
}
int miopenCreateConvolutionDescriptor(void** convolution) {
  return create<Convolution>(convolution);
}
int miopenDestroyConvolutionDescriptor(void* convolution) {
  return destroy<Convolution>(convolution);
}

int miopenSetTensorDescriptor(void* tensor, int type, int rank, const int* lengths, const int* strides) {
  if (rank < 4) {
    for (int axis = 0; axis < rank; ++axis) {
      require(
          lengths[axis] > 0 && strides[axis] == (axis + 1 < rank ? strides[axis + 1] * lengths[axis + 1] : 1),
          "a recurrent layer's tensor is not packed");
    }
    as<Tensor>(tensor).plain_lengths.assign(lengths, lengths + rank);
    as<Tensor>(tensor).shape = {.type = type};
    return kSuccess;
  }
  as<Tensor>(tensor).shape = make_shape(type, {lengths, lengths + rank}, {strides, strides + rank});
  return kSuccess;
}

// It resets all that was set before.
int miopenInitConvolutionNdDescriptor(void* convolution, int rank, const int* pads, const int* strides,
                                      const int* dilations, int mode) {
  require(rank == 2 || rank == 3, "a convolution is 2D or 3D");
  require(mode == 0 || mode == 1, "unknown convolution mode");
  Geometry geometry{.rank = rank, .transposed = mode == 1};
  std::copy_n(pads, rank, geometry.pads.end() - rank);
  std::copy_n(strides, rank, geometry.strides.end() - rank);
  std::copy_n(dilations, rank, geometry.dilations.end() - rank);
  as<Convolution>(convolution).geometry = geometry;
  return kSuccess;
}

int miopenSetConvolutionGroupCount(void* convolution, int groups) {
  as<Convolution>(convolution).geometry.groups = groups;
  return kSuccess;
}

int miopenSetTransposeConvNdOutputPadding(void* convolution, int rank, const int* pads) {
  Geometry& geometry = as<Convolution>(convolution).geometry;
  require(rank == geometry.rank, "the output padding's rank differs from the convolution's");
  std::copy_n(pads, rank, geometry.output_pads.end() - rank);
  return kSuccess;
}

int miopenSetConvolutionAttribute(void* convolution, int attribute, int value) {
  constexpr int kMathType = 3;
  require(attribute == kMathType && (value == 0 || value == 1), "an unexpected attribute");
  return api_call([&] {
    if (!kRelease.has_tf32) throw Error{kBadParm, "there is no attribute 3"};
    as<Convolution>(convolution).geometry.tf32 = value == 0;
  });
}

int miopenHiddenSetConvolutionFindMode(void* convolution, int mode) {
  as<Convolution>(convolution).geometry.find_mode = mode;
  return kSuccess;
}

int miopenConvolutionForwardGetSolution(void* handle, void* wd, void* xd, void* conv, void* yd,
                                        std::size_t capacity, std::size_t* count, Solution* solutions) {
  return get_solutions(problem_of(handle, kForward, xd, wd, yd, conv), capacity, count, solutions);
}
int miopenConvolutionForwardGetWorkSpaceSize(void* handle, void* wd, void* xd, void* conv, void* yd,
                                             std::size_t* bytes) {
  return get_find_workspace(problem_of(handle, kForward, xd, wd, yd, conv), bytes);
}
int miopenConvolutionForwardGetSolutionWorkspaceSize(void* handle, void* wd, void* xd, void* conv, void* yd,
                                                     std::uint64_t id, std::size_t* bytes) {
  return get_solution_workspace(problem_of(handle, kForward, xd, wd, yd, conv), id, bytes);
}
int miopenConvolutionForwardCompileSolution(void* handle, void* wd, void* xd, void* conv, void* yd,
                                            std::uint64_t id) {
  return compile_solution(handle, problem_of(handle, kForward, xd, wd, yd, conv), id);
}
int miopenConvolutionForwardImmediate(void* handle, void* wd, const void* w, void* xd, const void* x,
                                      void* conv, void* yd, void* y, void* workspace, std::size_t bytes,
                                      std::uint64_t id) {
  return immediate(handle, problem_of(handle, kForward, xd, wd, yd, conv), {x, w, y}, {workspace, bytes}, id);
}
int miopenFindConvolutionForwardAlgorithm(void* handle, void* xd, const void* x, void* wd, const void* w,
                                          void* conv, void* yd, void* y, int wanted, int* returned,
                                          Performance* results, void* workspace, std::size_t bytes,
                                          bool exhaustive) {
  return classic_find(handle, problem_of(handle, kForward, xd, wd, yd, conv), {x, w, y},
                      {wanted, returned, results, {workspace, bytes}, exhaustive});
}

int miopenConvolutionBackwardDataGetSolution(void* handle, void* yd, void* wd, void* conv, void* xd,
                                             std::size_t capacity, std::size_t* count, Solution* solutions) {
  return get_solutions(problem_of(handle, kBackwardData, xd, wd, yd, conv), capacity, count, solutions);
}
int miopenConvolutionBackwardDataGetWorkSpaceSize(void* handle, void* yd, void* wd, void* conv, void* xd,
                                                  std::size_t* bytes) {
  return get_find_workspace(problem_of(handle, kBackwardData, xd, wd, yd, conv), bytes);
}
int miopenConvolutionBackwardDataGetSolutionWorkspaceSize(void* handle, void* yd, void* wd, void* conv,
                                                          void* xd, std::uint64_t id, std::size_t* bytes) {
  return get_solution_workspace(problem_of(handle, kBackwardData, xd, wd, yd, conv), id, bytes);
}
int miopenConvolutionBackwardDataCompileSolution(void* handle, void* yd, void* wd, void* conv, void* xd,
                                                 std::uint64_t id) {
  return compile_solution(handle, problem_of(handle, kBackwardData, xd, wd, yd, conv), id);
}
int miopenConvolutionBackwardDataImmediate(void* handle, void* yd, const void* y, void* wd, const void* w,
                                           void* conv, void* xd, void* x, void* workspace, std::size_t bytes,
                                           std::uint64_t id) {
  return immediate(handle, problem_of(handle, kBackwardData, xd, wd, yd, conv), {x, w, y}, {workspace, bytes},
                   id);
}
int miopenFindConvolutionBackwardDataAlgorithm(void* handle, void* yd, const void* y, void* wd, const void* w,
                                               void* conv, void* xd, void* x, int wanted, int* returned,
                                               Performance* results, void* workspace, std::size_t bytes,
                                               bool exhaustive) {
  return classic_find(handle, problem_of(handle, kBackwardData, xd, wd, yd, conv), {x, w, y},
                      {wanted, returned, results, {workspace, bytes}, exhaustive});
}

int miopenConvolutionBackwardWeightsGetSolution(void* handle, void* yd, void* xd, void* conv, void* wd,
                                                std::size_t capacity, std::size_t* count,
                                                Solution* solutions) {
  return get_solutions(problem_of(handle, kBackwardWeights, xd, wd, yd, conv), capacity, count, solutions);
}
int miopenConvolutionBackwardWeightsGetWorkSpaceSize(void* handle, void* yd, void* xd, void* conv, void* wd,
                                                     std::size_t* bytes) {
  return get_find_workspace(problem_of(handle, kBackwardWeights, xd, wd, yd, conv), bytes);
}
int miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize(void* handle, void* yd, void* xd, void* conv,
                                                             void* wd, std::uint64_t id, std::size_t* bytes) {
  return get_solution_workspace(problem_of(handle, kBackwardWeights, xd, wd, yd, conv), id, bytes);
}
int miopenConvolutionBackwardWeightsCompileSolution(void* handle, void* yd, void* xd, void* conv, void* wd,
                                                    std::uint64_t id) {
  return compile_solution(handle, problem_of(handle, kBackwardWeights, xd, wd, yd, conv), id);
}
int miopenConvolutionBackwardWeightsImmediate(void* handle, void* yd, const void* y, void* xd, const void* x,
                                              void* conv, void* wd, void* w, void* workspace,
                                              std::size_t bytes, std::uint64_t id) {
  return immediate(handle, problem_of(handle, kBackwardWeights, xd, wd, yd, conv), {x, w, y},
                   {workspace, bytes}, id);
}
int miopenFindConvolutionBackwardWeightsAlgorithm(void* handle, void* yd, const void* y, void* xd,
                                                  const void* x, void* conv, void* wd, void* w, int wanted,
                                                  int* returned, Performance* results, void* workspace,
                                                  std::size_t bytes, bool exhaustive) {
  return classic_find(handle, problem_of(handle, kBackwardWeights, xd, wd, yd, conv), {x, w, y},
                      {wanted, returned, results, {workspace, bytes}, exhaustive});
}

}  // extern "C"
