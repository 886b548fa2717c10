#pragma once

#include <vector>

#include "agent/wire/job.h"
#include "agent/worker/library/cudnn/descriptor.h"
#include "agent/worker/ops/conv/tensors.h"
#include "protocol/ops/conv/problem.h"

namespace convwatch::agent::cudnn {

// The operation graph of one convolution. A transposed one becomes its ordinary twin, as in PyTorch.
class Graph {
 public:
  // Throws Failure(unsupported) if cuDNN cannot express the problem.
  Graph(const Api& api, void* handle, const ConvProblem& problem);

  const Descriptor& descriptor() const { return graph_; }

  // The variant pack that binds these addresses to the graph's tensors.
  Descriptor bind(const ConvTensors& tensors, void* workspace) const;

 private:
  const Api& api_;
  ConvProblem twin_;
  bool transposed_;
  Descriptor x_;
  Descriptor w_;
  Descriptor y_;
  Descriptor convolution_;
  Descriptor operation_;
  Descriptor graph_;
};

}  // namespace convwatch::agent::cudnn
