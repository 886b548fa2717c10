#pragma once

#include <cstddef>
#include <cstdint>

#include "agent/worker/library/cudnn/api.h"

// cuDNN's recurrent layers, which lie outside its backend API. test/unit/agent/worker/cudnn holds these
// declarations against the real headers.
namespace convwatch::agent::cudnn {

enum class RnnAlgorithm : int { standard, persist_static, persist_dynamic, persist_static_small_h };
enum class CellMode : int { relu, tanh, lstm, gru };
enum class BiasMode : int { none = 0, both = 2 };
enum class DirectionMode : int { one, both };
enum class InputMode : int { linear };
enum class MathType : int { ordinary = 0, tensor_op = 1, fma = 3 };
enum class ForwardMode : int { training = 1 };
enum class DataLayout : int { padded, packed };
enum class GradientMode : int { add };
inline constexpr std::uint32_t kPaddedData = 1;

// Descriptors and the handle are void*. Each buffer's size comes before its pointer.
struct RnnApi {
  // Throws Failure(unsupported) if the library lacks a function.
  explicit RnnApi(const SharedLibrary& library);

  struct Lifetime {
    Code (*create)(void**);
    Code (*destroy)(void*);
  };
  Lifetime rnn{};
  Lifetime data{};
  Lifetime tensor{};
  Lifetime dropout{};

  Code (*set_rnn)(void*, RnnAlgorithm, CellMode, BiasMode, DirectionMode, InputMode, ElementType data,
                  ElementType compute, MathType, int input, int hidden, int projection, int layers,
                  void* dropout, std::uint32_t flags) = nullptr;
  Code (*set_data)(void*, ElementType, DataLayout, int steps, int batch, int width, const int* lengths,
                   void* padding) = nullptr;
  Code (*set_tensor)(void*, ElementType, int rank, const int* sizes, const int* strides) = nullptr;
  Code (*set_dropout)(void*, void* handle, float rate, void* states, std::size_t,
                      unsigned long long seed) = nullptr;
  Code (*build_dynamic)(void* handle, void* rnn, int batch) = nullptr;
  Code (*weight_bytes)(void* handle, void* rnn, std::size_t*) = nullptr;
  Code (*temporary_bytes)(void* handle, void* rnn, ForwardMode, void* x_descriptor, std::size_t* workspace,
                          std::size_t* reserve) = nullptr;
  Code (*locate)(void* handle, void* rnn, int unit, std::size_t, const void* weights, int id,
                 void* matrix_descriptor, void** matrix, void* bias_descriptor, void** bias) = nullptr;
  Code (*forward)(void* handle, void* rnn, ForwardMode, const int* device_lengths, void* x_descriptor,
                  const void* x, void* y_descriptor, void* y, void* h_descriptor, const void* hx, void* hy,
                  void* c_descriptor, const void* cx, void* cy, std::size_t, const void* weights, std::size_t,
                  void* workspace, std::size_t, void* reserve) = nullptr;
  Code (*backward_data)(void* handle, void* rnn, const int* device_lengths, void* y_descriptor, const void* y,
                        const void* dy, void* x_descriptor, void* dx, void* h_descriptor, const void* hx,
                        const void* dhy, void* dhx, void* c_descriptor, const void* cx, const void* dcy,
                        void* dcx, std::size_t, const void* weights, std::size_t, void* workspace,
                        std::size_t, void* reserve) = nullptr;
  Code (*backward_weights)(void* handle, void* rnn, GradientMode, const int* device_lengths,
                           void* x_descriptor, const void* x, void* h_descriptor, const void* hx,
                           void* y_descriptor, const void* y, std::size_t, void* gradients, std::size_t,
                           void* workspace, std::size_t, void* reserve) = nullptr;
};

}  // namespace convwatch::agent::cudnn
