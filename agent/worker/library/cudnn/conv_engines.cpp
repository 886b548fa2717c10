#include "agent/worker/library/cudnn/conv_engines.h"

#include <algorithm>
#include <array>
#include <utility>

namespace convwatch::agent::cudnn {
namespace {

// Room for what later releases add: 9.19 knows 10 notes and 44 knobs.
constexpr std::int64_t kMostNotes = 32;
constexpr std::int64_t kMostKnobs = 64;

// Indexed by cudnnBackendKnobType_t. These names are stored with results, so they never change.
// clang-format off
constexpr std::array kKnobNames{
    "split_k", "swizzle", "tile_size", "use_tex", "edge", "kblock", "ldga", "ldgb", "chunk_k", "split_h",
    "wino_tile", "multiply", "split_k_buf", "tilek", "stages", "reduction_mode", "cta_split_k_mode",
    "split_k_slc", "idx_mode", "sliced", "split_rs", "singlebuffer", "ldgc", "specfilt", "kernel_cfg",
    "workspace", "tile_cga", "tile_cga_m", "tile_cga_n", "block_size", "occupancy", "array_size_per_thread",
    "num_c_per_block", "split_cols", "tile_rows", "tile_cols", "load_size", "cta_count", "stream_k",
    "split_p_slc", "tile_m", "tile_n", "warp_spec_cfg", "swap_ab"};
// clang-format on

std::string knob_name(Knob knob) {
  const auto index = static_cast<std::size_t>(knob);
  return index < kKnobNames.size() ? kKnobNames[index] : "k" + std::to_string(index);
}

bool has(const std::vector<Note>& notes, Note note) {
  return std::ranges::find(notes, note) != notes.end();
}

EngineConfig describe(Descriptor config) {
  const auto engines = config.get_descriptors(Attribute::config_engine, Kind::engine, 1);
  if (engines.empty()) throw Failure(Status::error, "cuDNN gave a configuration without an engine");
  const Descriptor& engine = engines.front();

  std::map<Knob, std::int64_t> knobs;
  for (const Descriptor& choice :
       config.get_descriptors(Attribute::config_knob_choices, Kind::knob_choice, kMostKnobs)) {
    knobs[choice.get<Knob>(Attribute::knob_type)] = choice.get<std::int64_t>(Attribute::knob_value);
  }
  const std::string id = std::to_string(engine.get<std::int64_t>(Attribute::engine_index));
  const auto behavior = engine.get_list<Behavior>(Attribute::engine_behavior_notes, kMostNotes);
  return {std::move(config), Solver{id, "eng" + id, describe_knobs(knobs)},
          engine.get_list<Note>(Attribute::engine_numerical_notes, kMostNotes),
          std::ranges::count(behavior, Behavior::compiles) > 0};
}

}  // namespace

std::vector<EngineConfig> heuristic_configs(const Api& api, const Graph& graph, HeuristicsMode mode) {
  Descriptor heuristics(api, Kind::heuristics);
  heuristics.set(Attribute::heuristics_graph, graph.descriptor());
  heuristics.set(Attribute::heuristics_mode, mode);
  std::vector<EngineConfig> configs;
  try {
    heuristics.finalize("the heuristic");
  } catch (const Failure& failure) {
    if (failure.status() != Status::unsupported) throw;
    return configs;
  }
  const std::int64_t count = heuristics.count_descriptors(Attribute::heuristics_results);
  for (Descriptor& config :
       heuristics.get_descriptors(Attribute::heuristics_results, Kind::engine_config, count)) {
    configs.push_back(describe(std::move(config)));
  }
  return configs;
}

std::int64_t engine_count(const Graph& graph) {
  return graph.descriptor().get<std::int64_t>(Attribute::graph_engine_count);
}

std::optional<EngineConfig> default_config(const Api& api, const Graph& graph, std::int64_t index) {
  Descriptor engine(api, Kind::engine);
  engine.set(Attribute::engine_graph, graph.descriptor());
  engine.set(Attribute::engine_index, index);
  if (!engine.try_finalize()) return std::nullopt;

  Descriptor config(api, Kind::engine_config);
  config.set(Attribute::config_engine, engine);
  if (!config.try_finalize()) return std::nullopt;
  return describe(std::move(config));
}

bool computes_in(DataType type, const std::vector<Note>& notes) {
  if (has(notes, Note::down_converts_inputs)) return false;
  return type != DataType::fp32 || !has(notes, Note::tensor_core);
}

Arithmetic arithmetic_of(const ConvProblem& problem, std::string_view engine,
                         const std::vector<Note>& notes) {
  // This one has no note in 9.14 or 9.19, but its kernels are named winogradWgradDelta4x4 and 9x9_5x5.
  if (problem.direction == Direction::wgrad && engine == "17") {
    return problem.filter == Extent{1, 5, 5} ? Arithmetic::winograd_13x13 : Arithmetic::transformed;
  }
  return has(notes, Note::winograd) || has(notes, Note::fft) ? Arithmetic::transformed : Arithmetic::direct;
}

std::string describe_knobs(const std::map<Knob, std::int64_t>& knobs) {
  std::string text;
  for (const auto& [knob, value] : knobs) {
    if (!text.empty()) text += ' ';
    text += knob_name(knob) + '=' + std::to_string(value);
  }
  return text;
}

}  // namespace convwatch::agent::cudnn
