#include "agent/worker/library/cudnn/constants.h"

#include <gtest/gtest.h>

#if __has_include(<cudnn_graph.h>) && __has_include(<cuda_runtime_api.h>)
#include <cudnn_graph.h>
#endif

namespace convwatch::agent::cudnn {
namespace {

template <typename Ours, typename Theirs>
constexpr bool same(Ours ours, Theirs theirs) {
  return sizeof ours == sizeof theirs && static_cast<int>(ours) == static_cast<int>(theirs);
}

TEST(CudnnConstants, EqualThoseOfTheRealHeader) {
#ifndef CUDNN_GRAPH_MAJOR
  GTEST_SKIP() << "cuDNN 9's headers are not installed";
#else
  static_assert(same(Code::success, CUDNN_STATUS_SUCCESS));
  static_assert(same(Code::bad_param, CUDNN_STATUS_BAD_PARAM));
  static_assert(same(Code::not_supported, CUDNN_STATUS_NOT_SUPPORTED));
  static_assert(same(Code::host_allocation_failed, CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED));
  static_assert(same(Code::device_allocation_failed, CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED));
  static_assert(same(Kind::convolution, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR));
  static_assert(same(Kind::engine, CUDNN_BACKEND_ENGINE_DESCRIPTOR));
  static_assert(same(Kind::engine_config, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR));
  static_assert(same(Kind::heuristics, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR));
  static_assert(same(Kind::execution_plan, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR));
  static_assert(same(Kind::knob_choice, CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR));
  static_assert(same(Kind::forward, CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR));
  static_assert(same(Kind::backward_filter, CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR));
  static_assert(same(Kind::backward_data, CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR));
  static_assert(same(Kind::operation_graph, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR));
  static_assert(same(Kind::variant_pack, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR));
  static_assert(same(Kind::tensor, CUDNN_BACKEND_TENSOR_DESCRIPTOR));
  static_assert(same(ValueType::handle, CUDNN_TYPE_HANDLE));
  static_assert(same(ValueType::data_type, CUDNN_TYPE_DATA_TYPE));
  static_assert(same(ValueType::int64, CUDNN_TYPE_INT64));
  static_assert(same(ValueType::float32, CUDNN_TYPE_FLOAT));
  static_assert(same(ValueType::pointer, CUDNN_TYPE_VOID_PTR));
  static_assert(same(ValueType::convolution_mode, CUDNN_TYPE_CONVOLUTION_MODE));
  static_assert(same(ValueType::heuristics_mode, CUDNN_TYPE_HEUR_MODE));
  static_assert(same(ValueType::knob_type, CUDNN_TYPE_KNOB_TYPE));
  static_assert(same(ValueType::numerical_note, CUDNN_TYPE_NUMERICAL_NOTE));
  static_assert(same(ValueType::descriptor, CUDNN_TYPE_BACKEND_DESCRIPTOR));
  static_assert(same(ValueType::behavior_note, CUDNN_TYPE_BEHAVIOR_NOTE));
  static_assert(same(ValueType::character, CUDNN_TYPE_CHAR));
  static_assert(same(Behavior::compiles, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION));
  static_assert(same(Attribute::plan_json, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION));
  static_assert(same(Attribute::engine_behavior_notes, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE));
  static_assert(same(ElementType::fp32, CUDNN_DATA_FLOAT));
  static_assert(same(ElementType::fp16, CUDNN_DATA_HALF));
  static_assert(same(ElementType::int8, CUDNN_DATA_INT8));
  static_assert(same(ElementType::int32, CUDNN_DATA_INT32));
  static_assert(same(ElementType::bf16, CUDNN_DATA_BFLOAT16));
  static_assert(same(ConvolutionMode::cross_correlation, CUDNN_CROSS_CORRELATION));
  static_assert(same(HeuristicsMode::fallback, CUDNN_HEUR_MODE_FALLBACK));
  static_assert(same(HeuristicsMode::a, CUDNN_HEUR_MODE_A));
  static_assert(same(Note::tensor_core, CUDNN_NUMERICAL_NOTE_TENSOR_CORE));
  static_assert(same(Note::down_converts_inputs, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS));
  static_assert(same(Note::fft, CUDNN_NUMERICAL_NOTE_FFT));
  static_assert(same(Note::winograd, CUDNN_NUMERICAL_NOTE_WINOGRAD));
  static_assert(same(Attribute::convolution_compute_type, CUDNN_ATTR_CONVOLUTION_COMP_TYPE));
  static_assert(same(Attribute::convolution_mode, CUDNN_ATTR_CONVOLUTION_CONV_MODE));
  static_assert(same(Attribute::convolution_dilations, CUDNN_ATTR_CONVOLUTION_DILATIONS));
  static_assert(same(Attribute::convolution_strides, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES));
  static_assert(same(Attribute::convolution_post_paddings, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS));
  static_assert(same(Attribute::convolution_pre_paddings, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS));
  static_assert(same(Attribute::convolution_spatial_rank, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS));
  static_assert(same(Attribute::heuristics_mode, CUDNN_ATTR_ENGINEHEUR_MODE));
  static_assert(same(Attribute::heuristics_graph, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH));
  static_assert(same(Attribute::heuristics_results, CUDNN_ATTR_ENGINEHEUR_RESULTS));
  static_assert(same(Attribute::config_engine, CUDNN_ATTR_ENGINECFG_ENGINE));
  static_assert(same(Attribute::config_knob_choices, CUDNN_ATTR_ENGINECFG_KNOB_CHOICES));
  static_assert(same(Attribute::plan_handle, CUDNN_ATTR_EXECUTION_PLAN_HANDLE));
  static_assert(same(Attribute::plan_config, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG));
  static_assert(same(Attribute::plan_workspace_size, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE));
  static_assert(same(Attribute::knob_type, CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE));
  static_assert(same(Attribute::knob_value, CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE));
  static_assert(same(Attribute::forward_alpha, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA));
  static_assert(same(Attribute::forward_beta, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA));
  static_assert(same(Attribute::forward_convolution, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC));
  static_assert(same(Attribute::forward_w, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W));
  static_assert(same(Attribute::forward_x, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X));
  static_assert(same(Attribute::forward_y, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y));
  static_assert(same(Attribute::backward_data_alpha, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA));
  static_assert(same(Attribute::backward_data_beta, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA));
  static_assert(
      same(Attribute::backward_data_convolution, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC));
  static_assert(same(Attribute::backward_data_w, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W));
  static_assert(same(Attribute::backward_data_dx, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX));
  static_assert(same(Attribute::backward_data_dy, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY));
  static_assert(same(Attribute::backward_filter_alpha, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA));
  static_assert(same(Attribute::backward_filter_beta, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA));
  static_assert(
      same(Attribute::backward_filter_convolution, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC));
  static_assert(same(Attribute::backward_filter_dw, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW));
  static_assert(same(Attribute::backward_filter_x, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X));
  static_assert(same(Attribute::backward_filter_dy, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY));
  static_assert(same(Attribute::graph_handle, CUDNN_ATTR_OPERATIONGRAPH_HANDLE));
  static_assert(same(Attribute::graph_operations, CUDNN_ATTR_OPERATIONGRAPH_OPS));
  static_assert(same(Attribute::graph_engine_count, CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT));
  static_assert(same(Attribute::tensor_alignment, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT));
  static_assert(same(Attribute::tensor_data_type, CUDNN_ATTR_TENSOR_DATA_TYPE));
  static_assert(same(Attribute::tensor_dimensions, CUDNN_ATTR_TENSOR_DIMENSIONS));
  static_assert(same(Attribute::tensor_strides, CUDNN_ATTR_TENSOR_STRIDES));
  static_assert(same(Attribute::tensor_id, CUDNN_ATTR_TENSOR_UNIQUE_ID));
  static_assert(same(Attribute::pack_ids, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS));
  static_assert(same(Attribute::pack_pointers, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS));
  static_assert(same(Attribute::pack_workspace, CUDNN_ATTR_VARIANT_PACK_WORKSPACE));
  static_assert(same(Attribute::engine_graph, CUDNN_ATTR_ENGINE_OPERATION_GRAPH));
  static_assert(same(Attribute::engine_index, CUDNN_ATTR_ENGINE_GLOBAL_INDEX));
  static_assert(same(Attribute::engine_numerical_notes, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE));
#endif
}

}  // namespace
}  // namespace convwatch::agent::cudnn
