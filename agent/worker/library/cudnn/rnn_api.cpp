#include "agent/worker/library/cudnn/rnn_api.h"

#include "agent/wire/job.h"

namespace convwatch::agent::cudnn {

RnnApi::RnnApi(const SharedLibrary& library) {
  const auto bind = [&]<class Function>(Function*& pointer, const std::string& name) {
    pointer = library.find<Function>(name.c_str());
    if (pointer == nullptr) throw Failure(Status::unsupported, "this cuDNN has no function " + name);
  };
  const auto bind_lifetime = [&](Lifetime& lifetime, const std::string& kind) {
    bind(lifetime.create, "cudnnCreate" + kind + "Descriptor");
    bind(lifetime.destroy, "cudnnDestroy" + kind + "Descriptor");
  };
  bind_lifetime(rnn, "RNN");
  bind_lifetime(data, "RNNData");
  bind_lifetime(tensor, "Tensor");
  bind_lifetime(dropout, "Dropout");
  bind(set_rnn, "cudnnSetRNNDescriptor_v8");
  bind(set_data, "cudnnSetRNNDataDescriptor");
  bind(set_tensor, "cudnnSetTensorNdDescriptor");
  bind(set_dropout, "cudnnSetDropoutDescriptor");
  bind(build_dynamic, "cudnnBuildRNNDynamic");
  bind(weight_bytes, "cudnnGetRNNWeightSpaceSize");
  bind(temporary_bytes, "cudnnGetRNNTempSpaceSizes");
  bind(locate, "cudnnGetRNNWeightParams");
  bind(forward, "cudnnRNNForward");
  bind(backward_data, "cudnnRNNBackwardData_v8");
  bind(backward_weights, "cudnnRNNBackwardWeights_v8");
}

}  // namespace convwatch::agent::cudnn
