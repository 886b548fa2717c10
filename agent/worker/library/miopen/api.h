#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "agent/worker/library/loader/shared_library.h"
#include "protocol/ops/terms.h"

// The part of MIOpen's C API that the adapter uses. It is declared here so that the agent builds without
// MIOpen and loads any release of it. Every enum of the API is four bytes wide.
namespace convwatch::agent::miopen {

enum class Code {
  success = 0,
  bad_parameter = 3,
  alloc_failed = 4,
  not_implemented = 6,
  unknown = 7,
  unsupported = 8
};
enum class ElementType { half = 0, single = 1, bfloat16 = 5 };
enum class TensorLayout { nhwc = 1, ndhwc = 8 };
enum class ConvolutionMode { normal = 0, transposed = 1 };
enum class Algorithm { gemm = 0, direct = 1, fft = 2, winograd = 3, implicit_gemm = 5 };
enum class Attribute { math_type = 3 };
enum class MathType { allow_tf32 = 0, pedantic = 1 };
enum class FindMode { normal = 1 };
enum class ProblemDirection { forward = 0, backward_data = 1, backward_weights = 2 };
enum class TensorId { x = 1, w = 2, y = 3 };

struct Handle;
struct TensorDescriptor;
struct ConvolutionDescriptor;
struct FindProblem;
struct FindOptions;
struct FoundSolution;

// miopenConvSolution_t. Its time comes from a database or is made up, so it only ever identifies an entry.
struct Solution {
  float time = 0;
  std::size_t workspace_bytes = 0;
  std::uint64_t id = 0;
  Algorithm algorithm{};
};
static_assert(sizeof(Solution) == 32 && offsetof(Solution, id) == 16);

// miopenConvAlgoPerf_t, which lacks the solver's id.
struct FindResult {
  Algorithm algorithm{};
  float time = 0;
  std::size_t workspace_bytes = 0;
};
static_assert(sizeof(FindResult) == 16);

// A function of the library, with its name for error messages.
template <class... Parameters>
struct Function {
  Code (*address)(Parameters...) = nullptr;
  std::string name;

  explicit operator bool() const { return address != nullptr; }
};

// Each takes the handle, two inputs, the convolution and the output, and then `Rest`.
template <class... Rest>
using OnDescriptors = Function<Handle*, TensorDescriptor*, TensorDescriptor*, ConvolutionDescriptor*,
                               TensorDescriptor*, Rest...>;
template <class... Rest>
using OnBuffers = Function<Handle*, TensorDescriptor*, const void*, TensorDescriptor*, const void*,
                           ConvolutionDescriptor*, TensorDescriptor*, void*, Rest...>;

struct DirectionApi {
  OnDescriptors<std::size_t, std::size_t*, Solution*> get_solutions;  // capacity, count, solutions
  OnDescriptors<std::uint64_t, std::size_t*> get_solution_workspace;
  OnDescriptors<std::uint64_t> compile_solution;
  OnBuffers<void*, std::size_t, std::uint64_t> immediate;
  OnDescriptors<std::size_t*> get_find_workspace;
  OnBuffers<int, int*, FindResult*, void*, std::size_t, bool> find;  // wanted, returned, ..., exhaustive
};

// Complete since ROCm 5.7.
struct Find2Api {
  Function<FindProblem**, ConvolutionDescriptor*, ProblemDirection> create_problem;
  Function<FindProblem*> destroy_problem;
  Function<FindProblem*, TensorId, TensorDescriptor*> set_tensor;
  Function<FindOptions**> create_options;
  Function<FindOptions*> destroy_options;
  Function<FindOptions*, void*, std::size_t> set_workspace;
  Function<FindOptions*, TensorId, void*> set_buffer;
  Function<Handle*, FindProblem*, FindOptions*, FoundSolution**, std::size_t*, std::size_t>
      find;  // count, capacity
  Function<FoundSolution*, std::uint64_t*> get_solver_id;
  Function<FoundSolution*> destroy_solution;
  Function<std::uint64_t, Algorithm*> get_algorithm;
};

template <class Object>
using Owned = std::unique_ptr<Object, Code (*)(Object*)>;

struct Api {
  // Throws CannotRun if a function that every supported release has is missing.
  explicit Api(const SharedLibrary& library);

  // Throws Failure unless the code is success. MIOpen itself prints the details, on stderr.
  void check(Code code, const std::string& function) const;

  template <class... Parameters>
  void call(const Function<Parameters...>& function, std::type_identity_t<Parameters>... arguments) const {
    check(function.address(arguments...), function.name);
  }

  template <class Object, class... Parameters>
  Owned<Object> create(const Function<Object**, Parameters...>& creator, const Function<Object*>& destroyer,
                       std::type_identity_t<Parameters>... arguments) const {
    Object* object = nullptr;
    call(creator, &object, arguments...);
    return {object, destroyer.address};
  }

  const DirectionApi& of(Direction direction) const {
    return directions.at(static_cast<std::size_t>(direction));
  }

  const char* (*error_string)(Code);
  Function<std::size_t*, std::size_t*, std::size_t*> get_version;
  Function<Handle**, void*> create_handle;
  Function<Handle*> destroy_handle;
  Function<TensorDescriptor**> create_tensor;
  Function<TensorDescriptor*> destroy_tensor;
  Function<TensorDescriptor*, ElementType, int, const int*, const int*> set_tensor_32;
  Function<TensorDescriptor*, ElementType, int, const std::size_t*, const std::size_t*>
      set_tensor_64;                                                                          // optional
  Function<TensorDescriptor*, ElementType, TensorLayout, const int*, int> set_tensor_layout;  // optional
  Function<ConvolutionDescriptor**> create_convolution;
  Function<ConvolutionDescriptor*> destroy_convolution;
  Function<ConvolutionDescriptor*, int, const int*, const int*, const int*, ConvolutionMode> init_convolution;
  Function<ConvolutionDescriptor*, int> set_groups;
  Function<ConvolutionDescriptor*, int, const int*> set_output_padding;
  Function<ConvolutionDescriptor*, Attribute, int> set_attribute;  // optional
  Function<ConvolutionDescriptor*, FindMode> set_find_mode;
  std::array<DirectionApi, 3> directions;
  std::optional<Find2Api> find2;
  bool has_math_type = false;  // without it MIOpen never computes in TF32
};

}  // namespace convwatch::agent::miopen
