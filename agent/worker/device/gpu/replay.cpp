#include "agent/worker/device/gpu/replay.h"

#include <memory>
#include <type_traits>

#include "agent/worker/device/gpu/handles.h"

namespace convwatch::agent::gpu {

#ifdef CONVWATCH_HIP

std::function<void()> record_graph(Stream /*stream*/, const std::function<void()>& /*launch*/) {
  return {};
}

#else

std::function<void()> record_graph(Stream stream, const std::function<void()>& launch) {
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "begin a capture");
  bool launched = true;
  try {
    launch();
  } catch (const Failure&) {
    launched = false;  // as when the library waits for the stream; a real fault recurs outside the capture
  }
  cudaGraph_t captured = nullptr;
  const Error ended = cudaStreamEndCapture(stream, &captured);
  const std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, Error (*)(cudaGraph_t)> graph(captured,
                                                                                          cudaGraphDestroy);
  cudaGraphExec_t built = nullptr;
  if (!launched || ended != cudaSuccess ||
      cudaGraphInstantiateWithFlags(&built, captured, 0) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    return {};
  }
  const std::shared_ptr<std::remove_pointer_t<cudaGraphExec_t>> ready(built, cudaGraphExecDestroy);
  require(cudaGraphUpload(built, stream), "upload a graph");
  return [ready, stream] { require(cudaGraphLaunch(ready.get(), stream), "launch a graph"); };
}

#endif

}  // namespace convwatch::agent::gpu
