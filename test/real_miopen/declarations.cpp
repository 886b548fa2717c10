// Compiles only if our declarations of MIOpen and HIP agree with the real headers.
#define MIOPEN_BETA_API 1
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
// This one builds on the one above.
#include <hip/hip_deprecated.h>
#include <miopen/miopen.h>

#include <tuple>

#include "agent/worker/device/gpu/hip/api.h"
#include "agent/worker/library/miopen/api.h"
#include "agent/worker/library/miopen/rnn_api.h"

namespace {

namespace hip = convwatch::agent::gpu;
namespace ours = convwatch::agent::miopen;

// What a type is to the calling convention: we name enums, structs and handles differently.
template <class T>
auto shape() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_pointer_v<Plain>) {
    return static_cast<decltype(shape<std::remove_pointer_t<Plain>>())*>(nullptr);
  } else if constexpr (std::is_enum_v<Plain>) {
    return std::make_signed_t<Plain>{};
  } else if constexpr (std::is_arithmetic_v<Plain>) {
    return Plain{};
  } else {
    return std::ignore;
  }
}

template <class Result, class... Parameters>
auto signature(Result (*)(Parameters...))
    -> std::tuple<decltype(shape<Result>()), decltype(shape<Parameters>())...>;

#define SAME_FUNCTION(mine, real) \
  static_assert(std::is_same_v<decltype(signature(mine)), decltype(signature(real))>, #real);
#define SAME_VALUE(mine, real) static_assert(static_cast<long>(mine) == static_cast<long>(real));
#define SAME_FIELD(Mine, mine, Real, real) \
  static_assert(offsetof(Mine, mine) == offsetof(Real, real) && sizeof(Mine::mine) == sizeof(Real::real));

#define HIP_FUNCTION(name, ...) SAME_FUNCTION(hip::name, ::name)
CONVWATCH_HIP_FUNCTIONS(HIP_FUNCTION)
CONVWATCH_HIP_CAPTURE_FUNCTIONS(HIP_FUNCTION)
#define HIP_VALUE(name) SAME_VALUE(hip::name, ::name)
HIP_VALUE(hipSuccess)
HIP_VALUE(hipErrorOutOfMemory)
HIP_VALUE(hipMemcpyDefault)
HIP_VALUE(hipDeviceAttributeClockRate)
HIP_VALUE(hipDeviceAttributeWallClockRate)
HIP_VALUE(hipStreamCaptureModeRelaxed)
HIP_VALUE(hipGraphNodeTypeKernel)
HIP_VALUE(hipGraphNodeTypeMemcpy)
HIP_VALUE(hipGraphNodeTypeMemset)
HIP_VALUE(hipGraphNodeTypeGraph)
SAME_VALUE(hip::kFunctionSharedBytes, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
SAME_VALUE(hip::kFunctionLocalBytes, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
SAME_VALUE(hip::kFunctionRegisters, HIP_FUNC_ATTRIBUTE_NUM_REGS)
SAME_VALUE(hip::kHostMappedAndCoherent, hipHostMallocMapped | hipHostMallocCoherent)
SAME_VALUE(hip::kEventWithoutSystemFence, hipEventDisableSystemFence)

#define HIP_FIELD(Struct, field) SAME_FIELD(hip::Struct, field, ::Struct, field)
SAME_VALUE(sizeof(hip::hipKernelNodeParams), sizeof(::hipKernelNodeParams))
HIP_FIELD(hipKernelNodeParams, func)
HIP_FIELD(hipKernelNodeParams, gridDim)
HIP_FIELD(hipKernelNodeParams, blockDim)
HIP_FIELD(hipKernelNodeParams, sharedMemBytes)
SAME_VALUE(sizeof(hip::hipFuncAttributes), sizeof(::hipFuncAttributes))
HIP_FIELD(hipFuncAttributes, numRegs)
HIP_FIELD(hipFuncAttributes, sharedSizeBytes)
HIP_FIELD(hipFuncAttributes, localSizeBytes)

#define HIP_PROPERTIES(layout, Real)                                \
  SAME_VALUE(0, offsetof(Real, name))                               \
  SAME_VALUE(hip::layout.architecture, offsetof(Real, gcnArchName)) \
  SAME_VALUE(hip::layout.memory, offsetof(Real, totalGlobalMem))    \
  SAME_VALUE(hip::layout.multiprocessors, offsetof(Real, multiProcessorCount))
HIP_PROPERTIES(kPropertiesSince6, hipDeviceProp_tR0600)
HIP_PROPERTIES(kPropertiesBefore6, hipDeviceProp_tR0000)

#define FUNCTION(Struct, member, real) SAME_FUNCTION(std::declval<ours::Struct>().member.address, real)
SAME_FUNCTION(std::declval<ours::Api>().error_string, miopenGetErrorString)
FUNCTION(Api, get_version, miopenGetVersion)
FUNCTION(Api, create_handle, miopenCreateWithStream)
FUNCTION(Api, destroy_handle, miopenDestroy)
FUNCTION(Api, create_tensor, miopenCreateTensorDescriptor)
FUNCTION(Api, destroy_tensor, miopenDestroyTensorDescriptor)
FUNCTION(Api, set_tensor_32, miopenSetTensorDescriptor)
FUNCTION(Api, set_tensor_64, miopenSetTensorDescriptorV2)
FUNCTION(Api, set_tensor_layout, miopenSetNdTensorDescriptorWithLayout)
FUNCTION(Api, create_convolution, miopenCreateConvolutionDescriptor)
FUNCTION(Api, destroy_convolution, miopenDestroyConvolutionDescriptor)
FUNCTION(Api, init_convolution, miopenInitConvolutionNdDescriptor)
FUNCTION(Api, set_groups, miopenSetConvolutionGroupCount)
FUNCTION(Api, set_output_padding, miopenSetTransposeConvNdOutputPadding)
FUNCTION(Api, set_attribute, miopenSetConvolutionAttribute)
FUNCTION(Api, set_find_mode, miopenSetConvolutionFindMode)

#define DIRECTION(name)                                                                             \
  FUNCTION(DirectionApi, get_solutions, miopenConvolution##name##GetSolution)                       \
  FUNCTION(DirectionApi, get_solution_workspace, miopenConvolution##name##GetSolutionWorkspaceSize) \
  FUNCTION(DirectionApi, compile_solution, miopenConvolution##name##CompileSolution)                \
  FUNCTION(DirectionApi, immediate, miopenConvolution##name##Immediate)                             \
  FUNCTION(DirectionApi, get_find_workspace, miopenConvolution##name##GetWorkSpaceSize)             \
  FUNCTION(DirectionApi, find, miopenFindConvolution##name##Algorithm)
DIRECTION(Forward)
DIRECTION(BackwardData)
DIRECTION(BackwardWeights)

FUNCTION(Find2Api, create_problem, miopenCreateConvProblem)
FUNCTION(Find2Api, destroy_problem, miopenDestroyProblem)
FUNCTION(Find2Api, set_tensor, miopenSetProblemTensorDescriptor)
FUNCTION(Find2Api, create_options, miopenCreateFindOptions)
FUNCTION(Find2Api, destroy_options, miopenDestroyFindOptions)
FUNCTION(Find2Api, set_workspace, miopenSetFindOptionPreallocatedWorkspace)
FUNCTION(Find2Api, set_buffer, miopenSetFindOptionPreallocatedTensor)
FUNCTION(Find2Api, find, miopenFindSolutions)
FUNCTION(Find2Api, get_solver_id, miopenGetSolutionSolverId)
FUNCTION(Find2Api, destroy_solution, miopenDestroySolution)
FUNCTION(Find2Api, get_algorithm, miopenGetSolverIdConvAlgorithm)

FUNCTION(RnnApi, create, miopenCreateRNNDescriptor)
FUNCTION(RnnApi, destroy, miopenDestroyRNNDescriptor)
FUNCTION(RnnApi, set, miopenSetRNNDescriptor)
FUNCTION(RnnApi, get_parameter_bytes, miopenGetRNNParamsSize)
FUNCTION(RnnApi, describe_parameters, miopenGetRNNParamsDescriptor)
FUNCTION(RnnApi, get_matrix_offset, miopenGetRNNLayerParamOffset)
FUNCTION(RnnApi, get_bias_offset, miopenGetRNNLayerBiasOffset)
FUNCTION(RnnApi, get_workspace_bytes, miopenGetRNNWorkspaceSize)
FUNCTION(RnnApi, get_reserve_bytes, miopenGetRNNTrainingReserveSize)
FUNCTION(RnnApi, forward, miopenRNNForwardTraining)
FUNCTION(RnnApi, backward_data, miopenRNNBackwardData)
FUNCTION(RnnApi, backward_weights, miopenRNNBackwardWeights)

// The math type, for TF32, is newer than this header.
#define VALUE(mine, real) SAME_VALUE(ours::mine, miopen##real)
VALUE(Code::success, StatusSuccess)
VALUE(Code::bad_parameter, StatusBadParm)
VALUE(Code::alloc_failed, StatusAllocFailed)
VALUE(Code::not_implemented, StatusNotImplemented)
VALUE(Code::unknown, StatusUnknownError)
VALUE(Code::unsupported, StatusUnsupportedOp)
VALUE(ElementType::half, Half)
VALUE(ElementType::single, Float)
VALUE(ElementType::bfloat16, BFloat16)
VALUE(TensorLayout::nhwc, TensorNHWC)
VALUE(TensorLayout::ndhwc, TensorNDHWC)
VALUE(ConvolutionMode::normal, Convolution)
VALUE(ConvolutionMode::transposed, Transpose)
VALUE(Algorithm::gemm, ConvolutionAlgoGEMM)
VALUE(Algorithm::direct, ConvolutionAlgoDirect)
VALUE(Algorithm::fft, ConvolutionAlgoFFT)
VALUE(Algorithm::winograd, ConvolutionAlgoWinograd)
VALUE(Algorithm::implicit_gemm, ConvolutionAlgoImplicitGEMM)
VALUE(FindMode::normal, ConvolutionFindModeNormal)
VALUE(ProblemDirection::forward, ProblemDirectionForward)
VALUE(ProblemDirection::backward_data, ProblemDirectionBackward)
VALUE(ProblemDirection::backward_weights, ProblemDirectionBackwardWeights)
VALUE(TensorId::x, TensorConvolutionX)
VALUE(TensorId::w, TensorConvolutionW)
VALUE(TensorId::y, TensorConvolutionY)
VALUE(RnnMode::relu, RNNRELU)
VALUE(RnnMode::tanh, RNNTANH)
VALUE(RnnMode::lstm, LSTM)
VALUE(RnnMode::gru, GRU)
VALUE(RnnInputMode::linear, RNNlinear)
VALUE(RnnDirectionMode::one, RNNunidirection)
VALUE(RnnDirectionMode::both, RNNbidirection)
VALUE(RnnBiasMode::none, RNNNoBias)
VALUE(RnnBiasMode::with, RNNwithBias)
VALUE(RnnAlgorithm::usual, RNNdefault)
VALUE(RnnAlgorithm::fundamental, RNNfundamental)
VALUE(RnnAlgorithm::rounded_dynamic, RNNroundedDynamic)

static_assert(sizeof(ours::Solution) == sizeof(miopenConvSolution_t));
SAME_FIELD(ours::Solution, time, miopenConvSolution_t, time)
SAME_FIELD(ours::Solution, workspace_bytes, miopenConvSolution_t, workspace_size)
SAME_FIELD(ours::Solution, id, miopenConvSolution_t, solution_id)
SAME_FIELD(ours::Solution, algorithm, miopenConvSolution_t, algorithm)
static_assert(sizeof(ours::FindResult) == sizeof(miopenConvAlgoPerf_t));
SAME_FIELD(ours::FindResult, algorithm, miopenConvAlgoPerf_t, fwd_algo)
SAME_FIELD(ours::FindResult, time, miopenConvAlgoPerf_t, time)
SAME_FIELD(ours::FindResult, workspace_bytes, miopenConvAlgoPerf_t, memory)

}  // namespace
