// MIOpen as of ROCm 5.3: 32-bit descriptors, no TF32 and no Find 2.0.
#include "test/doubles/miopen/objects.h"

const miopen_double::Release miopen_double::kRelease{.version = {2, 18, 0}, .has_tf32 = false};
