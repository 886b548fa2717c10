#pragma once

namespace convwatch::agent::gpu {

// Every kernel of ours runs in blocks of this size.
inline constexpr int kBlockThreads = 256;

}  // namespace convwatch::agent::gpu
