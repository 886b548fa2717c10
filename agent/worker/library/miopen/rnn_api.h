#pragma once

#include "agent/worker/library/miopen/api.h"

// MIOpen's calls for recurrent layers: those that PyTorch makes, which every supported release has.
namespace convwatch::agent::miopen {

enum class RnnMode { relu = 0, tanh = 1, lstm = 2, gru = 3 };
enum class RnnInputMode { linear = 0 };
enum class RnnDirectionMode { one = 0, both = 1 };
enum class RnnBiasMode { none = 0, with = 1 };
enum class RnnAlgorithm { usual = 0, fundamental = 1, rounded_dynamic = 2 };

struct RnnDescriptor;

struct RnnApi {
  // Throws Failure(unsupported) if a function is missing, so that such a build can still run convolutions.
  explicit RnnApi(const SharedLibrary& library);

  using One = TensorDescriptor*;
  using Steps = TensorDescriptor* const*;  // one for each step
  using In = const void*;
  using Out = void*;
  using Bytes = std::size_t;
  // Each pass takes the handle, the layer and the number of steps, and ends with the workspace and the
  // reserve.
  template <class... Rest>
  using Pass = Function<Handle*, RnnDescriptor*, int, Rest...>;

  Function<RnnDescriptor**> create;
  Function<RnnDescriptor*> destroy;
  Function<RnnDescriptor*, int, int, RnnInputMode, RnnDirectionMode, RnnMode, RnnBiasMode, RnnAlgorithm,
           ElementType>
      set;  // hidden size, layers
  Function<Handle*, RnnDescriptor*, One, Bytes*, ElementType> get_parameter_bytes;
  Function<Handle*, RnnDescriptor*, One, One, ElementType> describe_parameters;
  // Layer * ways + way, x, id, a descriptor to fill, and the offset in elements.
  Function<RnnDescriptor*, int, One, int, One, std::size_t*> get_matrix_offset, get_bias_offset;
  Function<Handle*, RnnDescriptor*, int, Steps, Bytes*> get_workspace_bytes, get_reserve_bytes;
  // x, hx, cx, w; y, hy, cy
  Pass<Steps, In, One, In, One, In, One, In, Steps, Out, One, Out, One, Out, Out, Bytes, Out, Bytes> forward;
  // y, dy, dhy, dcy, w, hx, cx; dx, dhx, dcx
  Pass<Steps, In, Steps, In, One, In, One, In, One, In, One, In, One, In, Steps, Out, One, Out, One, Out, Out,
       Bytes, Out, Bytes>
      backward_data;
  // x, hx, y; dw
  Pass<Steps, In, One, In, Steps, In, One, Out, Out, Bytes, In, Bytes> backward_weights;
};

}  // namespace convwatch::agent::miopen
