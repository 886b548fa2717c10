#include "agent/worker/library/miopen/rnn_api.h"

#include "agent/wire/job.h"

namespace convwatch::agent::miopen {

RnnApi::RnnApi(const SharedLibrary& library) {
  const auto load = [&]<class... Parameters>(Function<Parameters...>& function, const char* name) {
    function = {library.find<Code(Parameters...)>(name), name};
    if (!function) throw Failure(Status::unsupported, std::string("this MIOpen has no ") + name);
  };
  load(create, "miopenCreateRNNDescriptor");
  load(destroy, "miopenDestroyRNNDescriptor");
  load(set, "miopenSetRNNDescriptor");
  load(get_parameter_bytes, "miopenGetRNNParamsSize");
  load(describe_parameters, "miopenGetRNNParamsDescriptor");
  load(get_matrix_offset, "miopenGetRNNLayerParamOffset");
  load(get_bias_offset, "miopenGetRNNLayerBiasOffset");
  load(get_workspace_bytes, "miopenGetRNNWorkspaceSize");
  load(get_reserve_bytes, "miopenGetRNNTrainingReserveSize");
  load(forward, "miopenRNNForwardTraining");
  load(backward_data, "miopenRNNBackwardData");
  load(backward_weights, "miopenRNNBackwardWeights");
}

}  // namespace convwatch::agent::miopen
