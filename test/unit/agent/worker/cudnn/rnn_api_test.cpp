#include "agent/worker/library/cudnn/rnn_api.h"

#include <gtest/gtest.h>

#include <type_traits>

#if __has_include(<cudnn_adv.h>) && __has_include(<cuda_runtime_api.h>)
#include <cudnn_adv.h>
#endif

namespace convwatch::agent::cudnn {
namespace {

#ifdef CUDNN_ADV_MAJOR
template <class Ours, class Theirs>
constexpr bool same(Ours ours, Theirs theirs) {
  return static_cast<int>(ours) == static_cast<int>(theirs);
}

// Opaque pointers and enumerations have other names here.
template <class Ours, class Theirs>
constexpr bool alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Pointee = std::remove_pointer_t<Theirs>;
    return std::is_class_v<Pointee>
               ? std::is_same_v<Ours, void*>
               : std::is_same_v<Ours, std::conditional_t<std::is_pointer_v<Pointee>, void**, Theirs>>;
  } else if constexpr (std::is_enum_v<Ours> && std::is_enum_v<Theirs>) {
    return sizeof(Ours) == sizeof(Theirs);
  } else {
    return std::is_same_v<Ours, Theirs>;
  }
}

template <class... Ours, class... Theirs>
constexpr bool declares(Code (*RnnApi::* /*ours*/)(Ours...), cudnnStatus_t (* /*theirs*/)(Theirs...)) {
  return (alike<Ours, Theirs>() && ...);
}
#endif

TEST(CudnnRnnApi, IsThatOfTheRealHeader) {
#ifndef CUDNN_ADV_MAJOR
  GTEST_SKIP() << "cuDNN 9's headers are not installed";
#else
  static_assert(same(RnnAlgorithm::standard, CUDNN_RNN_ALGO_STANDARD));
  static_assert(same(RnnAlgorithm::persist_static, CUDNN_RNN_ALGO_PERSIST_STATIC));
  static_assert(same(RnnAlgorithm::persist_dynamic, CUDNN_RNN_ALGO_PERSIST_DYNAMIC));
  static_assert(same(RnnAlgorithm::persist_static_small_h, CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H));
  static_assert(same(CellMode::relu, CUDNN_RNN_RELU) && same(CellMode::tanh, CUDNN_RNN_TANH));
  static_assert(same(CellMode::lstm, CUDNN_LSTM) && same(CellMode::gru, CUDNN_GRU));
  static_assert(same(BiasMode::none, CUDNN_RNN_NO_BIAS) && same(BiasMode::both, CUDNN_RNN_DOUBLE_BIAS));
  static_assert(same(DirectionMode::one, CUDNN_UNIDIRECTIONAL) &&
                same(DirectionMode::both, CUDNN_BIDIRECTIONAL));
  static_assert(same(InputMode::linear, CUDNN_LINEAR_INPUT));
  static_assert(same(MathType::ordinary, CUDNN_DEFAULT_MATH) &&
                same(MathType::tensor_op, CUDNN_TENSOR_OP_MATH));
  static_assert(same(MathType::fma, CUDNN_FMA_MATH));
  static_assert(same(ForwardMode::training, CUDNN_FWD_MODE_TRAINING));
  static_assert(same(DataLayout::padded, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED));
  static_assert(same(DataLayout::packed, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED));
  static_assert(same(GradientMode::add, CUDNN_WGRAD_MODE_ADD));
  static_assert(kPaddedData == CUDNN_RNN_PADDED_IO_ENABLED);

  static_assert(declares(&RnnApi::set_rnn, cudnnSetRNNDescriptor_v8));
  static_assert(declares(&RnnApi::set_data, cudnnSetRNNDataDescriptor));
  static_assert(declares(&RnnApi::set_tensor, cudnnSetTensorNdDescriptor));
  static_assert(declares(&RnnApi::set_dropout, cudnnSetDropoutDescriptor));
  static_assert(declares(&RnnApi::build_dynamic, cudnnBuildRNNDynamic));
  static_assert(declares(&RnnApi::weight_bytes, cudnnGetRNNWeightSpaceSize));
  static_assert(declares(&RnnApi::temporary_bytes, cudnnGetRNNTempSpaceSizes));
  static_assert(declares(&RnnApi::locate, cudnnGetRNNWeightParams));
  static_assert(declares(&RnnApi::forward, cudnnRNNForward));
  static_assert(declares(&RnnApi::backward_data, cudnnRNNBackwardData_v8));
  static_assert(declares(&RnnApi::backward_weights, cudnnRNNBackwardWeights_v8));
#endif
}

}  // namespace
}  // namespace convwatch::agent::cudnn
