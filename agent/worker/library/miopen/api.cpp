#include "agent/worker/library/miopen/api.h"

#include <fmt/core.h>

#include "agent/wire/job.h"

namespace convwatch::agent::miopen {
namespace {

template <class... Parameters>
void require(const SharedLibrary& library, Function<Parameters...>& function, const std::string& name) {
  function = {library.get<Code(Parameters...)>(name.c_str()), name};
}

template <class... Parameters>
bool probe(const SharedLibrary& library, Function<Parameters...>& function, const std::string& name) {
  function = {library.find<Code(Parameters...)>(name.c_str()), name};
  return static_cast<bool>(function);
}

DirectionApi load_direction(const SharedLibrary& library, const std::string& direction) {
  const std::string prefix = "miopenConvolution" + direction;
  DirectionApi api;
  require(library, api.get_solutions, prefix + "GetSolution");
  require(library, api.get_solution_workspace, prefix + "GetSolutionWorkspaceSize");
  require(library, api.compile_solution, prefix + "CompileSolution");
  require(library, api.immediate, prefix + "Immediate");
  require(library, api.get_find_workspace, prefix + "GetWorkSpaceSize");
  require(library, api.find, "miopenFindConvolution" + direction + "Algorithm");
  return api;
}

std::optional<Find2Api> probe_find2(const SharedLibrary& library) {
  Find2Api api;
  const bool complete = probe(library, api.create_problem, "miopenCreateConvProblem") &&
                        probe(library, api.destroy_problem, "miopenDestroyProblem") &&
                        probe(library, api.set_tensor, "miopenSetProblemTensorDescriptor") &&
                        probe(library, api.create_options, "miopenCreateFindOptions") &&
                        probe(library, api.destroy_options, "miopenDestroyFindOptions") &&
                        probe(library, api.set_workspace, "miopenSetFindOptionPreallocatedWorkspace") &&
                        probe(library, api.set_buffer, "miopenSetFindOptionPreallocatedTensor") &&
                        probe(library, api.find, "miopenFindSolutions") &&
                        probe(library, api.get_solver_id, "miopenGetSolutionSolverId") &&
                        probe(library, api.destroy_solution, "miopenDestroySolution") &&
                        probe(library, api.get_algorithm, "miopenGetSolverIdConvAlgorithm");
  return complete ? std::optional(api) : std::nullopt;
}

// One version number spans many releases, so only trying tells.
bool accepts_math_type(const Api& api) {
  if (!api.set_attribute) return false;
  const auto convolution = api.create(api.create_convolution, api.destroy_convolution);
  const auto pedantic = static_cast<int>(MathType::pedantic);
  return api.set_attribute.address(convolution.get(), Attribute::math_type, pedantic) == Code::success;
}

Status status_of(Code code) {
  if (code == Code::alloc_failed) return Status::out_of_memory;
  return code == Code::not_implemented || code == Code::unsupported ? Status::unsupported : Status::error;
}

}  // namespace

Api::Api(const SharedLibrary& library)
    : error_string(library.get<const char*(Code)>("miopenGetErrorString")) {
  require(library, get_version, "miopenGetVersion");
  require(library, create_handle, "miopenCreateWithStream");
  require(library, destroy_handle, "miopenDestroy");
  require(library, create_tensor, "miopenCreateTensorDescriptor");
  require(library, destroy_tensor, "miopenDestroyTensorDescriptor");
  require(library, set_tensor_32, "miopenSetTensorDescriptor");
  probe(library, set_tensor_64, "miopenSetTensorDescriptorV2");
  require(library, create_convolution, "miopenCreateConvolutionDescriptor");
  require(library, destroy_convolution, "miopenDestroyConvolutionDescriptor");
  require(library, init_convolution, "miopenInitConvolutionNdDescriptor");
  require(library, set_groups, "miopenSetConvolutionGroupCount");
  require(library, set_output_padding, "miopenSetTransposeConvNdOutputPadding");
  probe(library, set_attribute, "miopenSetConvolutionAttribute");
  if (!probe(library, set_find_mode, "miopenSetConvolutionFindMode")) {
    require(library, set_find_mode, "miopenHiddenSetConvolutionFindMode");
  }
  directions = {load_direction(library, "Forward"), load_direction(library, "BackwardData"),
                load_direction(library, "BackwardWeights")};
  find2 = probe_find2(library);
  // It is older than Find 2.0 with ids, but only from that release on is it known to honour the layout.
  if (find2) probe(library, set_tensor_layout, "miopenSetNdTensorDescriptorWithLayout");
  has_math_type = accepts_math_type(*this);
}

void Api::check(Code code, const std::string& function) const {
  if (code == Code::success) return;
  throw Failure(status_of(code), fmt::format("{} returned {}", function, error_string(code)));
}

}  // namespace convwatch::agent::miopen
