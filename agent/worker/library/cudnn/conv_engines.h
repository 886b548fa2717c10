#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/worker/library/cudnn/conv_graph.h"
#include "agent/worker/verify/arithmetic.h"
#include "protocol/run.h"

namespace convwatch::agent::cudnn {

// An engine with its knobs set.
struct EngineConfig {
  Descriptor descriptor;
  Solver solver;
  std::vector<Note> notes;
  bool compiles = false;  // at run time, as it is planned
};

// One of cuDNN's ranked lists, best first; empty if it has none for this graph.
std::vector<EngineConfig> heuristic_configs(const Api& api, const Graph& graph, HeuristicsMode mode);

std::int64_t engine_count(const Graph& graph);

// The engine with its default knobs, unless it declines the graph.
std::optional<EngineConfig> default_config(const Api& api, const Graph& graph, std::int64_t index);

// Whether an engine with these notes computes in `type`. Tensor cores on fp32 tensors mean TF32.
bool computes_in(DataType type, const std::vector<Note>& notes);

Arithmetic arithmetic_of(const ConvProblem& problem, std::string_view engine, const std::vector<Note>& notes);

// Such as "tile_size=3 stages=2".
std::string describe_knobs(const std::map<Knob, std::int64_t>& knobs);

}  // namespace convwatch::agent::cudnn
