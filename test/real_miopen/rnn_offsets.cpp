// Holds the layout that test/doubles/miopen computes with against MIOpen's offsets. Prints how many it
// compared.
#include <miopen/miopen.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "test/doubles/miopen/rnn_layout.h"

namespace {

#define REQUIRE(condition)                   \
  if (!(condition)) {                        \
    std::printf("not so: %s\n", #condition); \
    std::exit(1);                            \
  }
#define CALL(call) REQUIRE((call) == miopenStatusSuccess)

int compare(const miopen_double::RnnLayout& ours) {
  miopenRNNDescriptor_t rnn = nullptr;
  miopenTensorDescriptor_t x = nullptr, found = nullptr;
  const int lengths[] = {2, static_cast<int>(ours.input)};
  CALL(miopenCreateRNNDescriptor(&rnn))
  CALL(miopenCreateTensorDescriptor(&x))
  CALL(miopenCreateTensorDescriptor(&found))
  CALL(miopenSetTensorDescriptor(x, miopenFloat, 2, lengths, nullptr))
  CALL(miopenSetRNNDescriptor(rnn, ours.hidden, ours.layers, miopenRNNlinear,
                              miopenRNNDirectionMode_t(ours.ways - 1), miopenRNNMode_t(ours.mode),
                              miopenRNNwithBias, miopenRNNdefault, miopenFloat))
  int compared = 0;
  for (std::size_t unit = 0; unit < ours.layers * ours.ways; ++unit) {
    for (std::size_t id = 0; id < 2 * ours.gates(); ++id, compared += 2) {
      std::size_t offset = 0;
      int sizes[2], strides[2];
      miopenDataType_t type;
      CALL(miopenGetRNNLayerParamOffset(rnn, unit, x, id, found, &offset))
      REQUIRE(offset == ours.matrix_at(unit, id))
      CALL(miopenGetTensorDescriptor(found, &type, sizes, strides))
      const int columns = id < ours.gates() ? ours.input_of(unit / ours.ways) : ours.hidden;
      REQUIRE(sizes[0] == int(ours.hidden) && sizes[1] == columns && strides[0] == columns && strides[1] == 1)
      CALL(miopenGetRNNLayerBiasOffset(rnn, unit, x, id, found, &offset))
      REQUIRE(offset == ours.bias_at(unit, id))
    }
  }
  return compared;
}

}  // namespace

int main() {
  using namespace miopen_double;
  int compared = 0;
  for (const int mode : {kRelu, kTanh, kLstm, kGru}) {
    for (const std::size_t ways : {1, 2}) compared += compare({mode, 7, 5, 3, ways, true});
  }
  std::printf("%d\n", compared);
}
