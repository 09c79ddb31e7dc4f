/* Private to steadybench_cuda.h: NVIDIA's driver, loaded when it is first needed.

   So any compiler will do, with no CUDA header and nothing to link. */
#ifndef STEADYBENCH_CUDA_DRIVER_H
#define STEADYBENCH_CUDA_DRIVER_H

#include "state.h"

#include <dlfcn.h>

typedef unsigned long long steadybench_address_; /* on the device */

/* `each(name, the suffix of its symbol, parameters)`. Handles are `void *`; all return a status. */
#define STEADYBENCH_CUDA_FUNCTIONS_(each)                                                          \
  each(cuInit, "", (unsigned))                                                                     \
  each(cuGetErrorString, "", (int, const char **))                                                 \
  each(cuDeviceGetCount, "", (int *))                                                              \
  each(cuDeviceGetName, "", (char *, int, int))                                                    \
  each(cuDeviceGetPCIBusId, "", (char *, int, int))                                                \
  each(cuDeviceGetAttribute, "", (int *, int, int))                                                \
  each(cuDevicePrimaryCtxRetain, "", (void **, int))                                               \
  each(cuDevicePrimaryCtxGetState, "", (int, unsigned *, int *))                                   \
  each(cuCtxGetCurrent, "", (void **))                                                             \
  each(cuCtxSetCurrent, "", (void *))                                                              \
  each(cuCtxGetDevice, "", (int *))                                                                \
  each(cuCtxGetId, "", (void *, unsigned long long *))                                             \
  each(cuCtxSynchronize, "", (void))                                                               \
  each(cuMemAlloc, "_v2", (steadybench_address_ *, size_t))                                        \
  each(cuMemsetD32, "_v2", (steadybench_address_, unsigned, size_t))                               \
  each(cuMemHostAlloc, "", (void **, size_t, unsigned))                                            \
  each(cuMemHostGetDevicePointer, "_v2", (steadybench_address_ *, void *, unsigned))               \
  each(cuModuleLoadData, "", (void **, const void *))                                              \
  each(cuModuleGetFunction, "", (void **, void *, const char *))                                   \
  each(cuLaunchKernel, "", (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,    \
                            unsigned, void *, void **, void **))                                   \
  each(cuEventCreate, "", (void **, unsigned))                                                     \
  each(cuEventRecord, "", (void *, void *))                                                        \
  each(cuEventElapsedTime, "", (float *, void *, void *))                                          \
  each(cuStreamWaitEvent, "", (void *, void *, unsigned))
/* These cover all streams, and came with CUDA 12.5. */
#define STEADYBENCH_LATER_CUDA_FUNCTIONS_(each)                                                    \
  each(cuCtxRecordEvent, "", (void *, void *)) each(cuCtxWaitEvent, "", (void *, void *))

/* With an underscore, since cuda.h makes macros of some of the names. */
#define STEADYBENCH_DECLARE_FUNCTION_(name, suffix, parameters) int(*name##_) parameters;
#define STEADYBENCH_LOAD_FUNCTION_(name, suffix, parameters)                                       \
  found &= steadybench_load_function_(library, #name suffix, &steadybench_cuda_.name##_);

/* What we have made in one context. It goes with that, as on cudaDeviceReset. */
struct steadybench_cuda_objects_ {
  unsigned long long context_id;
  steadybench_address_ flush_buffer;
  void *gate, *start, *joined, *end; /* a kernel, and events */
  volatile unsigned *flags;          /* the gate's, in the host's memory */
  steadybench_address_ flags_on_device;
};

struct steadybench_cuda_shared_ {
  STEADYBENCH_CUDA_FUNCTIONS_(STEADYBENCH_DECLARE_FUNCTION_)
  STEADYBENCH_LATER_CUDA_FUNCTIONS_(STEADYBENCH_DECLARE_FUNCTION_)
  int is_loaded, covers_all_streams;
  struct steadybench_cuda_objects_ objects;

  /* Of the running set-up */
  void *context;
  int device, is_calibrated, timeouts;
  double events_cost, idle_time; /* nanoseconds: see cuda_clock.h */
};

#ifdef __cplusplus
extern "C" {
#endif
extern struct steadybench_cuda_shared_ steadybench_cuda_;
__attribute__((weak)) struct steadybench_cuda_shared_ steadybench_cuda_;
#ifdef __cplusplus
}
#endif

static inline void steadybench_refuse_for_cuda_(int status, const char *text, const char *where) {
  char reason[STEADYBENCH_REASON_];
  snprintf(reason, sizeof reason, "CUDA error %d %.100s: %.800s", status, where,
           text ? text : "unknown");
  steadybench_refuse_("error", reason);
}

static inline int steadybench_cuda_succeeds_(int status, const char *where) {
  const char *text = NULL;
  if (status) {
    steadybench_cuda_.cuGetErrorString_(status, &text);
    steadybench_refuse_for_cuda_(status, text, where);
  }
  return !status;
}

/* Calls the driver. If that fails, it fails the case and gives 0. */
#define STEADYBENCH_CUDA_(name, arguments)                                                         \
  steadybench_cuda_succeeds_(steadybench_cuda_.name##_ arguments, "from " #name)

static inline int steadybench_load_function_(void *library, const char *name, void *function) {
  void *const symbol = dlsym(library, name);
  memcpy(function, &symbol, sizeof symbol);
  return symbol != NULL;
}

static inline int steadybench_load_driver_(void) {
  if (steadybench_cuda_.is_loaded)
    return 1;
  void *const library = dlopen("libcuda.so.1", RTLD_NOW);
  int found = library != NULL;
  if (library) {
    STEADYBENCH_CUDA_FUNCTIONS_(STEADYBENCH_LOAD_FUNCTION_)
  }
  if (!found) {
    steadybench_refuse_("error", "it needs NVIDIA's driver, libcuda.so.1, for CUDA 12 or later");
    return 0;
  }
  STEADYBENCH_LATER_CUDA_FUNCTIONS_(STEADYBENCH_LOAD_FUNCTION_)
  steadybench_cuda_.covers_all_streams = found;
  return steadybench_cuda_.is_loaded = STEADYBENCH_CUDA_(cuInit, (0));
}

#endif
