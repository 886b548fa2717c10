#pragma once

#include <vector>

#include "agent/worker/library/miopen/rnn_api.h"
#include "agent/worker/ops/rnn/tensors.h"

namespace convwatch::agent::miopen {

// A problem in MIOpen's terms, for one algorithm. The APIs outlive it.
class RnnDescriptors {
 public:
  // Throws Failure(unsupported) for a type or an algorithm that this MIOpen lacks.
  RnnDescriptors(const Api& api, const RnnApi& rnn, Handle* handle, const RnnProblem& problem,
                 RnnAlgorithm algorithm);

  // Where each block lies in MIOpen's one buffer of parameters, in bytes and by its own word. Throws Failure
  // unless they fill that buffer exactly.
  std::vector<std::size_t> offsets_of(const std::vector<RnnGateBlock>& blocks) const;

  Owned<RnnDescriptor> layer;
  std::vector<TensorDescriptor*> x, y;  // by step
  TensorDescriptor* state = nullptr;
  TensorDescriptor* parameters = nullptr;
  std::size_t parameter_bytes = 0;

 private:
  TensorDescriptor* describe(const std::vector<std::int64_t>& lengths);

  const Api& api_;
  const RnnApi& rnn_;
  RnnProblem problem_;
  std::vector<Owned<TensorDescriptor>> tensors_;
};

}  // namespace convwatch::agent::miopen
