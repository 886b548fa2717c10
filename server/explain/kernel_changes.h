#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "server/detect/incident_facts.h"

// What changed in the kernels of an incident's layers.
namespace convwatch::server {

// Layers whose kernels changed alike.
struct KernelChange {
  std::string change;  // see kernel_change()
  std::size_t layers = 0;
  LayerKernels gravest;
};

struct KernelComparison {
  std::vector<KernelChange> changes;  // the gravest first
  std::size_t same_solver = 0;        // the layers compared that kept their solver
  std::size_t changed = 0;            // those of them whose kernels changed

  // Then the machine is no explanation.
  bool mostly_changed() const { return 2 * changed > same_solver; }
};

// `facts.affected` is ranked, the gravest first.
KernelComparison compare_kernels(const IncidentFacts& facts);

// "; what ran changed in conv1 wgrad (gemm uses 168 registers instead of 128) and in 2 other layers", for the
// layers that kept their solver. Empty if none changed.
std::string kernel_clause(const KernelComparison& comparison, bool name_the_layer);

}  // namespace convwatch::server
