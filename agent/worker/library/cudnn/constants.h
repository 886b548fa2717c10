#pragma once

#include <cstdint>

// The values of cuDNN 9's enumerations that we use, so that the build needs none of its headers.
// test/unit/agent/worker/cudnn holds them against the real headers wherever those are installed.
namespace convwatch::agent::cudnn {

enum class Code : int {
  success = 0,
  bad_param = 2000,      // to 2999
  not_supported = 3000,  // to 3999
  host_allocation_failed = 4003,
  device_allocation_failed = 4004,
};

enum class Kind : int {
  convolution = 1,
  engine = 2,
  engine_config = 3,
  heuristics = 4,
  execution_plan = 5,
  knob_choice = 7,
  forward = 10,
  backward_filter = 11,
  backward_data = 12,
  operation_graph = 15,
  variant_pack = 16,
  tensor = 17,
};

enum class Attribute : int {
  convolution_compute_type = 100,
  convolution_mode = 101,
  convolution_dilations = 102,
  convolution_strides = 103,
  convolution_post_paddings = 104,
  convolution_pre_paddings = 105,
  convolution_spatial_rank = 106,
  heuristics_mode = 200,
  heuristics_graph = 201,
  heuristics_results = 202,
  config_engine = 300,
  config_knob_choices = 302,
  plan_handle = 400,
  plan_config = 401,
  plan_workspace_size = 402,
  plan_json = 405,
  knob_type = 600,
  knob_value = 601,
  forward_alpha = 700,
  forward_beta = 701,
  forward_convolution = 702,
  forward_w = 703,
  forward_x = 704,
  forward_y = 705,
  backward_data_alpha = 706,
  backward_data_beta = 707,
  backward_data_convolution = 708,
  backward_data_w = 709,
  backward_data_dx = 710,
  backward_data_dy = 711,
  backward_filter_alpha = 712,
  backward_filter_beta = 713,
  backward_filter_convolution = 714,
  backward_filter_dw = 715,
  backward_filter_x = 716,
  backward_filter_dy = 717,
  graph_handle = 800,
  graph_operations = 801,
  graph_engine_count = 802,
  tensor_alignment = 900,
  tensor_data_type = 901,
  tensor_dimensions = 902,
  tensor_strides = 903,
  tensor_id = 906,
  pack_ids = 1000,
  pack_pointers = 1001,
  pack_workspace = 1003,
  engine_graph = 1300,
  engine_index = 1301,
  engine_numerical_notes = 1303,
  engine_behavior_notes = 1305,
};

enum class ValueType : int {
  handle = 0,
  data_type = 1,
  int64 = 3,
  float32 = 4,
  pointer = 6,
  convolution_mode = 7,
  heuristics_mode = 8,
  knob_type = 9,
  numerical_note = 11,
  descriptor = 15,
  behavior_note = 19,
  character = 24,
};

enum class ElementType : int { fp32 = 0, fp16 = 2, int8 = 3, int32 = 4, bf16 = 9 };
enum class ConvolutionMode : int { cross_correlation = 1 };
enum class HeuristicsMode : int { fallback = 2, a = 3 };
enum class Note : int { tensor_core = 0, down_converts_inputs = 1, fft = 3, winograd = 5 };
enum class Behavior : int { compiles = 0 };
enum class Knob : int {};

// The tag that cuDNN wants beside a value of each C++ type.
// clang-format off
constexpr ValueType value_type(std::int64_t) { return ValueType::int64; }
constexpr ValueType value_type(float) { return ValueType::float32; }
constexpr ValueType value_type(void*) { return ValueType::pointer; }
constexpr ValueType value_type(ElementType) { return ValueType::data_type; }
constexpr ValueType value_type(ConvolutionMode) { return ValueType::convolution_mode; }
constexpr ValueType value_type(HeuristicsMode) { return ValueType::heuristics_mode; }
constexpr ValueType value_type(Note) { return ValueType::numerical_note; }
constexpr ValueType value_type(Behavior) { return ValueType::behavior_note; }
constexpr ValueType value_type(Knob) { return ValueType::knob_type; }
// clang-format on

}  // namespace convwatch::agent::cudnn
