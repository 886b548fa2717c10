// MIOpen's older calls for recurrent layers. As in MIOpen, the passes talk through the reserve and the
// workspace.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "test/doubles/miopen/compute.h"
#include "test/doubles/miopen/rnn_compute.h"

using namespace miopen_double;

namespace {

struct Rnn : Object {
  RnnLayout layout;  // without the input size, which each call gives
  int algorithm = 0;
  int type = kFloat;
};

using Lengths = std::vector<std::int64_t>;

// The first number of a buffer says which pass wrote the rest.
constexpr double kAfterForward = 101, kAfterBackwardData = 102;

const Lengths& lengths_of(void* tensor, const Rnn& rnn, std::size_t rank) {
  const Tensor& described = as<Tensor>(tensor);
  require(described.plain_lengths.size() == rank, "a recurrent layer's tensor has the wrong rank");
  require(described.shape.type == rnn.type, "a tensor's type differs from the layer's");
  return described.plain_lengths;
}

RnnLayout layout_of(void* descriptor, void* x) {
  RnnLayout layout = as<Rnn>(descriptor).layout;
  require(layout.hidden > 0, "the layer's descriptor was not set");
  layout.input = lengths_of(x, as<Rnn>(descriptor), 2)[1];
  return layout;
}

struct Space {
  void* data;
  std::size_t bytes;
};

// A checked call.
class Call {
 public:
  Call(void* handle, void* descriptor, int steps, void* const* x)
      : rnn(as<Rnn>(descriptor)), layout(layout_of(descriptor, x[0])) {
    as<Handle>(handle);
    for (int step = 0; step < steps; ++step) batches.push_back(lengths_of(x[step], rnn, 2)[0]);
    require(std::ranges::is_sorted(batches, std::greater{}), "the batch grows from step to step");
    rows = std::reduce(batches.begin(), batches.end());
    x_elements(x);
  }

  std::size_t x_elements(void* const* x) const { return data_elements(x, layout.input); }
  std::size_t y_elements(void* const* y) const { return data_elements(y, layout.ways * layout.hidden); }

  std::size_t h_elements(void* h) const {
    const std::vector<std::size_t> expected{layout.layers * layout.ways, batches[0], layout.hidden};
    require(std::ranges::equal(lengths_of(h, rnn, 3), Lengths(expected.begin(), expected.end())),
            "a state has the wrong shape");
    return expected[0] * expected[1] * expected[2];
  }

  std::size_t c_elements(void* c) const { return h_elements(c) * (layout.mode == kLstm ? 1 : 0); }

  std::size_t w_elements(void* w) const {
    require(lengths_of(w, rnn, 1)[0] == static_cast<std::int64_t>(layout.elements()), "w has the wrong size");
    return layout.elements();
  }

  Values load(const void* data, std::size_t elements) const {
    require(data != nullptr || elements == 0, "a buffer is null");
    return load_values(data, rnn.type, elements);
  }

  void store(const Values& values, void* data, std::size_t elements) const {
    require((data != nullptr || elements == 0) && values.size() == elements,
            "an output is null or of the wrong size");
    store_values(values, rnn.type, data);
  }

  std::size_t workspace_bytes() const { return sizeof(double) * (1 + layout.elements()); }
  std::size_t reserve_bytes() const { return sizeof(double) * (1 + rows * layout.input); }

  void begin(const char* pass, Space workspace, Space reserve) const {
    require(workspace.data != nullptr && workspace.bytes >= workspace_bytes(), "the workspace is too small");
    require(reserve.data != nullptr && reserve.bytes >= reserve_bytes(), "the reserve is too small");
    log_event("run " + std::to_string(rnn.algorithm) + " " + pass);
  }

  const Rnn& rnn;
  RnnLayout layout;
  std::vector<std::size_t> batches;
  std::size_t rows = 0;

 private:
  std::size_t data_elements(void* const* steps, std::size_t width) const {
    for (std::size_t step = 0; step < batches.size(); ++step) {
      require(lengths_of(steps[step], rnn, 2) ==
                  Lengths{static_cast<std::int64_t>(batches[step]), static_cast<std::int64_t>(width)},
              "a step has the wrong shape");
    }
    return rows * width;
  }
};

void leave(void* buffer, double mark, Values values) {
  values.insert(values.begin(), mark);
  std::memcpy(buffer, values.data(), values.size() * sizeof(double));
}

Values left_in(const void* buffer, double mark, std::size_t elements) {
  const auto* values = static_cast<const double*>(buffer);
  require(values[0] == mark, "the pass before this one has not run on these buffers");
  return {values + 1, values + 1 + elements};
}

int get_offset(void* rnn, int unit, void* x, int id, void* described, std::size_t* offset, bool is_bias) {
  const RnnLayout layout = layout_of(rnn, x);
  as<Tensor>(described);
  require(static_cast<std::size_t>(unit) < layout.layers * layout.ways &&
              static_cast<std::size_t>(id) < 2 * layout.gates(),
          "no such parameter");
  require(layout.bias || !is_bias, "the layer has no biases");
  *offset = is_bias ? layout.bias_at(unit, id) : layout.matrix_at(unit, id);
  return kSuccess;
}

}  // namespace

extern "C" {

int miopenCreateRNNDescriptor(void** rnn) {
  return create<Rnn>(rnn);
}
int miopenDestroyRNNDescriptor(void* rnn) {
  return destroy<Rnn>(rnn);
}

int miopenSetRNNDescriptor(void* descriptor, int hidden, int layers, int input_mode, int direction, int mode,
                           int bias, int algorithm, int type) {
  require(hidden > 0 && layers > 0 && input_mode == 0, "the sizes or the input mode are wrong");
  require(direction / 2 == 0 && bias / 2 == 0 && mode / 4 == 0 && algorithm / 3 == 0,
          "unknown mode of a recurrent layer");
  require(algorithm != 2 || (kRelease.version[0] >= 3 && mode == kLstm && direction == 0),
          "another algorithm would run in place of 2");
  return api_call([&] {
    if (type != kFloat && type != kHalf) throw Error{kBadParm, "no recurrent layers of this type"};
    Rnn& rnn = as<Rnn>(descriptor);
    rnn.layout = {
        mode,           0,        static_cast<std::size_t>(hidden), static_cast<std::size_t>(layers),
        direction + 1U, bias == 1};
    rnn.algorithm = algorithm;
    rnn.type = type;
  });
}

int miopenGetRNNParamsSize(void* handle, void* rnn, void* x, std::size_t* bytes, int type) {
  require(type == Call(handle, rnn, 1, &x).rnn.type, "the type differs from the layer's");
  *bytes = layout_of(rnn, x).elements() * (type == kFloat ? 4 : 2);
  return kSuccess;
}

int miopenGetRNNParamsDescriptor(void* handle, void* rnn, void* x, void* w, int type) {
  as<Tensor>(w).plain_lengths = {static_cast<std::int64_t>(Call(handle, rnn, 1, &x).layout.elements())};
  as<Tensor>(w).shape = {.type = type};
  return kSuccess;
}

int miopenGetRNNLayerParamOffset(void* rnn, int unit, void* x, int id, void* described, std::size_t* offset) {
  return get_offset(rnn, unit, x, id, described, offset, false);
}
int miopenGetRNNLayerBiasOffset(void* rnn, int unit, void* x, int id, void* described, std::size_t* offset) {
  return get_offset(rnn, unit, x, id, described, offset, true);
}

int miopenGetRNNWorkspaceSize(void* handle, void* rnn, int steps, void* const* x, std::size_t* bytes) {
  *bytes = Call(handle, rnn, steps, x).workspace_bytes();
  return kSuccess;
}
int miopenGetRNNTrainingReserveSize(void* handle, void* rnn, int steps, void* const* x, std::size_t* bytes) {
  *bytes = Call(handle, rnn, steps, x).reserve_bytes();
  return kSuccess;
}

// In the names below, `is` describes the buffer that follows it.
int miopenRNNForwardTraining(void* handle, void* rnn, int steps, void* const* x_is, const void* x,
                             void* hx_is, const void* hx, void* cx_is, const void* cx, void* w_is,
                             const void* w, void* const* y_is, void* y, void* hy_is, void* hy, void* cy_is,
                             void* cy, void* workspace, std::size_t workspace_bytes, void* reserve,
                             std::size_t reserve_bytes) {
  const Call call(handle, rnn, steps, x_is);
  call.begin("forward", {workspace, workspace_bytes}, {reserve, reserve_bytes});
  const RnnEnd in{call.load(x, call.x_elements(x_is)), call.load(hx, call.h_elements(hx_is)),
                  call.load(cx, call.c_elements(cx_is))};
  const RnnEnd out =
      compute_rnn(call.layout, call.batches, call.load(w, call.w_elements(w_is)), in, nullptr).y;
  call.store(out.data, y, call.y_elements(y_is));
  call.store(out.h, hy, call.h_elements(hy_is));
  call.store(out.c, cy, call.c_elements(cy_is));
  leave(reserve, kAfterForward, in.data);
  leave(workspace, kAfterForward, {});
  return kSuccess;
}

int miopenRNNBackwardData(void* handle, void* rnn, int steps, void* const* y_is, const void* y,
                          void* const* dy_is, const void* dy, void* dhy_is, const void* dhy, void* dcy_is,
                          const void* dcy, void* w_is, const void* w, void* hx_is, const void* hx,
                          void* cx_is, const void* cx, void* const* dx_is, void* dx, void* dhx_is, void* dhx,
                          void* dcx_is, void* dcx, void* workspace, std::size_t workspace_bytes,
                          void* reserve, std::size_t reserve_bytes) {
  const Call call(handle, rnn, steps, dx_is);
  call.begin("data", {workspace, workspace_bytes}, {reserve, reserve_bytes});
  const RnnEnd in{left_in(reserve, kAfterForward, call.x_elements(dx_is)),
                  call.load(hx, call.h_elements(hx_is)), call.load(cx, call.c_elements(cx_is))};
  const RnnEnd gradient{call.load(dy, call.y_elements(dy_is)), call.load(dhy, call.h_elements(dhy_is)),
                        call.load(dcy, call.c_elements(dcy_is))};
  const RnnResults results =
      compute_rnn(call.layout, call.batches, call.load(w, call.w_elements(w_is)), in, &gradient);
  std::vector<float> stored(call.y_elements(y_is));
  call.store(results.y.data, stored.data(), stored.size());
  require(call.load(y, stored.size()) == call.load(stored.data(), stored.size()),
          "y is not what forward gave");
  call.store(results.dx.data, dx, call.x_elements(dx_is));
  call.store(results.dx.h, dhx, call.h_elements(dhx_is));
  call.store(results.dx.c, dcx, call.c_elements(dcx_is));
  leave(workspace, kAfterBackwardData, results.dw);
  return kSuccess;
}

// It overwrites dw.
int miopenRNNBackwardWeights(void* handle, void* rnn, int steps, void* const* x_is, const void* x,
                             void* hx_is, const void* hx, void* const* y_is, const void* y, void* dw_is,
                             void* dw, void* workspace, std::size_t workspace_bytes, void* reserve,
                             std::size_t reserve_bytes) {
  const Call call(handle, rnn, steps, x_is);
  call.begin("weights", {workspace, workspace_bytes}, {reserve, reserve_bytes});
  require(call.load(x, call.x_elements(x_is)) == left_in(reserve, kAfterForward, call.x_elements(x_is)),
          "x is not what forward took");
  call.load(hx, call.h_elements(hx_is));
  call.load(y, call.y_elements(y_is));
  Values gradients = left_in(workspace, kAfterBackwardData, call.layout.elements());
  if (settings().loses_gradient) gradients.back() = 0;
  call.store(gradients, dw, call.w_elements(dw_is));
  return kSuccess;
}

}  // extern "C"
