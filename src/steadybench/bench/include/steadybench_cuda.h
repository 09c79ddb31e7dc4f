/* Clocks and a cold cache for cases that use CUDA, in C99 or C++11. It includes steadybench.h, or
   in C++ steadybench.hpp.

     STEADYBENCH_CASE(scale) {
       ...                                // set-up
       steadybench_device_clock(NULL);
       steadybench_cold_l2();
       STEADYBENCH_LOOP scale<<<blocks, 256>>>(data);
     }

   Call these before the loop. With any of them the current GPU is waited for after each pass, and
   an error of CUDA's fails the case. Outside nvcc, include cuda_runtime.h before this file, or a
   launch that the runtime refuses is not seen. */
#ifndef STEADYBENCH_CUDA_H
#define STEADYBENCH_CUDA_H

#ifdef __cplusplus
#include "steadybench.hpp"
#else
#include "steadybench.h"
#endif

#include "steadybench/cuda_clock.h"

struct CUstream_st; /* what cudaStream_t and CUstream point to */

__attribute__((constructor, unused)) static void steadybench_declare_cuda_(void) {
  steadybench_state_.has_cuda = 1;
}

/* Returns whether it is in time. */
static inline int steadybench_use_cuda_(void) {
  static const struct steadybench_device_ cuda = {steadybench_wait_for_cuda_, steadybench_flush_l2_,
                                                  steadybench_start_device_clock_,
                                                  steadybench_stop_device_clock_};
  struct steadybench_shared_ *const state = &steadybench_state_;
  if (state->loop_has_begun) {
    steadybench_refuse_("error", "its clock and a cold L2 must be chosen before its loop");
    return 0;
  }
  state->options.device = &cuda;
  return 1;
}

/* Times each pass on the host, from its start until the device is done. */
static inline void steadybench_host_clock(void) {
  if (steadybench_use_cuda_())
    steadybench_state_.options.has_device_clock = 0;
}

/* Times each pass on the device, without the cost of launching it. Work on any stream is seen, but
   most exactly on `stream`; NULL is the default stream. The pass must not wait for the device. */
static inline void steadybench_device_clock(struct CUstream_st *stream) {
  if (!steadybench_use_cuda_())
    return;
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) && defined(cudaStreamPerThread)
  stream = stream ? stream : cudaStreamPerThread;
#endif
  steadybench_state_.options.has_device_clock = 1;
  steadybench_state_.options.stream = stream;
}

/* Overwrites the device's L2 cache before each pass, outside its time. Either clock may be used. */
static inline void steadybench_cold_l2(void) {
  if (steadybench_use_cuda_())
    steadybench_state_.options.has_cold_l2 = 1;
}

#ifdef __cplusplus
namespace steadybench {
static inline void host_clock() { steadybench_host_clock(); }
static inline void device_clock(CUstream_st *stream = nullptr) { steadybench_device_clock(stream); }
static inline void cold_l2() { steadybench_cold_l2(); }
} // namespace steadybench
#endif

#endif
