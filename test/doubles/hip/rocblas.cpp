// A stand-in for librocblas.so.4: what MIOpen's GEMM solvers call. A product takes the least time of all
// kernels.
#include "test/doubles/hip/stand_in.h"

// The arguments are left out, which the calling convention allows.
#define SUCCEEDS(name) \
  int name() {         \
    return 0;          \
  }
#define MULTIPLIES(name)       \
  int name() {                 \
    stand_in_run(#name, 0.01); \
    return 0;                  \
  }

extern "C" {

int rocblas_create_handle(void** handle) {
  static int only = 0;
  *handle = &only;
  return 0;
}
int rocblas_get_atomics_mode(void* /*handle*/, int* mode) {
  *mode = 1;
  return 0;
}
SUCCEEDS(rocblas_destroy_handle)
SUCCEEDS(rocblas_set_atomics_mode)
SUCCEEDS(rocblas_set_stream)
MULTIPLIES(rocblas_gemm_ex)
MULTIPLIES(rocblas_gemm_ex3)
MULTIPLIES(rocblas_gemm_strided_batched_ex)
MULTIPLIES(rocblas_gemm_strided_batched_ex3)
MULTIPLIES(rocblas_sgemv)

}  // extern "C"
