/* Private to steadybench_cuda.h: the case's GPU, waiting for it, and making its L2 cache cold. */
#ifndef STEADYBENCH_CUDA_DEVICE_H
#define STEADYBENCH_CUDA_DEVICE_H

#include "cuda_driver.h"

enum {
  /* 256 MiB: several times any GPU's L2, and what the Python library overwrites. */
  STEADYBENCH_FLUSH_WORDS_ = 1 << 26,
  /* Attributes of a device */
  STEADYBENCH_MEMORY_KILOHERTZ_ = 36,
  STEADYBENCH_MEMORY_BUS_BITS_ = 37
};

/* The thread's context; or else that which the runtime would start, on the first GPU. */
static inline int steadybench_find_context_(struct steadybench_cuda_shared_ *cuda) {
  unsigned long long id = 0;
  if (!STEADYBENCH_CUDA_(cuCtxGetCurrent, (&cuda->context)))
    return 0;
  if (!cuda->context && !(STEADYBENCH_CUDA_(cuDevicePrimaryCtxRetain, (&cuda->context, 0)) &&
                          STEADYBENCH_CUDA_(cuCtxSetCurrent, (cuda->context))))
    return 0;
  if (!STEADYBENCH_CUDA_(cuCtxGetId, (cuda->context, &id)))
    return 0;
  if (id != cuda->objects.context_id)
    memset(&cuda->objects, 0, sizeof cuda->objects);
  cuda->objects.context_id = id;
  return STEADYBENCH_CUDA_(cuCtxGetDevice, (&cuda->device));
}

static inline int steadybench_describe_device_(struct steadybench_options_ *options, int device) {
  char *const name = options->device_name, *const address = options->device_address;
  int kilohertz = 0, bits = 0;
  if (!STEADYBENCH_CUDA_(cuDeviceGetName, (name, sizeof options->device_name, device)) ||
      !STEADYBENCH_CUDA_(cuDeviceGetPCIBusId, (address, sizeof options->device_address, device)))
    return 0;
  for (char *digit = address; *digit; ++digit) /* as Linux writes it */
    *digit = (char)(*digit >= 'A' && *digit <= 'F' ? *digit - 'A' + 'a' : *digit);
  /* A GPU that does not tell these has no peak. */
  steadybench_cuda_.cuDeviceGetAttribute_(&kilohertz, STEADYBENCH_MEMORY_KILOHERTZ_, device);
  steadybench_cuda_.cuDeviceGetAttribute_(&bits, STEADYBENCH_MEMORY_BUS_BITS_, device);
  options->peak_bandwidth = 2 * 1e3 * kilohertz * bits / 8;
  return 1;
}

static inline int steadybench_has_one_gpu_(void) {
  int count = 0;
  if (!STEADYBENCH_CUDA_(cuDeviceGetCount, (&count)))
    return 0;
  for (int device = 0; device < count; ++device) {
    unsigned flags = 0;
    int is_active = 0;
    steadybench_cuda_.cuDevicePrimaryCtxGetState_(device, &flags, &is_active);
    if (is_active && device != steadybench_cuda_.device) {
      steadybench_refuse_as_unfair_("it has started several GPUs, and only the current one is "
                                    "timed; use the host's clock and wait for all with "
                                    "steadybench_wait, or set CUDA_VISIBLE_DEVICES");
      return 0;
    }
  }
  return 1;
}

/* When the loop begins, since the set-up may choose the GPU. */
static inline int steadybench_open_device_(struct steadybench_shared_ *state) {
  struct steadybench_cuda_shared_ *const cuda = &steadybench_cuda_;
  cuda->is_calibrated = cuda->timeouts = 0;
  return steadybench_load_driver_() && steadybench_find_context_(cuda) &&
         steadybench_describe_device_(&state->options, cuda->device) &&
         (state->wait || steadybench_has_one_gpu_());
}

static inline void steadybench_wait_for_cuda_(void) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  const char *const where = state->slice.size ? "in its loop" : "before its loop";
  if (!state->options.is_open && !state->refusal)
    state->options.is_open = steadybench_open_device_(state);
  if (!state->options.is_open)
    return;
  steadybench_cuda_succeeds_(steadybench_cuda_.cuCtxSynchronize_(), where);
#ifdef CUDART_VERSION /* a launch that the runtime refuses is known to it alone */
  const cudaError_t status = cudaGetLastError();
  if (status)
    steadybench_refuse_for_cuda_((int)status, cudaGetErrorString(status), where);
#endif
}

static inline void steadybench_flush_l2_(void) {
  steadybench_address_ *const buffer = &steadybench_cuda_.objects.flush_buffer;
  const size_t words = STEADYBENCH_FLUSH_WORDS_;
  if (!*buffer && !steadybench_cuda_succeeds_(steadybench_cuda_.cuMemAlloc_(buffer, 4 * words),
                                              "in taking 256 MiB for steadybench_cold_l2"))
    return;
  if (STEADYBENCH_CUDA_(cuMemsetD32, (*buffer, 0, words)))
    STEADYBENCH_CUDA_(cuCtxSynchronize, ());
}

#endif
