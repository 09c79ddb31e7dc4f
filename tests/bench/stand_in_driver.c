/* A stand-in for libcuda.so.1: a GPU with two streams, on a clock that moves only as it says.

   It also gives the program its host's clock. Times are in nanoseconds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LAUNCH = 5000, EVENT = 1300, FLUSH = 90000, FAULT = 700 };

static long long host, streams[2];
static unsigned *gate; /* its flags, while it is queued */
static int is_cold, error;
static unsigned long long context_id = 1;
static void *current;

static long long later(long long a, long long b) { return a > b ? a : b; }
static int has(const char *name) { return getenv(name) != NULL; }

int clock_gettime(clockid_t clock, struct timespec *time) {
  time->tv_sec = host / 1000000000, time->tv_nsec = host % 1000000000;
  return 0;
}

/* A stream starts what the host has queued, but not before a gate is open. */
static long long *queue_on(void *stream) {
  long long *const own = streams + (stream != NULL);
  if (!gate)
    *own = later(*own, host);
  return own;
}

/* For the cases. A kernel takes twice as long from a cold cache. */
void kernel(void *stream, long long time) {
  host += LAUNCH;
  *queue_on(stream) += time << is_cold;
  is_cold = 0;
}
void fault(void) { error = FAULT; }
void reset_device(void) { ++context_id; }

int cuCtxSynchronize(void) {
  if (gate && !gate[0])
    gate[1] = 1; /* it would never have been opened */
  gate = NULL;
  host = later(host, later(streams[0], streams[1]));
  return error;
}
int cuLaunchKernel(void *function, unsigned a, unsigned b, unsigned c, unsigned d, unsigned e,
                   unsigned f, unsigned shared, void *stream, void **arguments, void **extra) {
  fprintf(stderr, "gate %lld\n", host);
  queue_on(stream);
  gate = *(unsigned **)arguments[0];
  return function == (void *)context_id ? 0 : 400;
}
int cuMemsetD32_v2(void *address, unsigned value, size_t words) {
  fprintf(stderr, "flush %lld\n", host);
  *queue_on(NULL) += FLUSH;
  is_cold = words >= 1 << 26;
  return address == (void *)context_id ? 0 : 1;
}

int cuEventCreate(long long **event, unsigned flags) { return !(*event = calloc(1, 8)); }
int cuEventRecord(long long *event, void *stream) {
  *event = *queue_on(stream) += EVENT;
  return 0;
}
int cuStreamWaitEvent(void *stream, long long *event, unsigned flags) {
  *queue_on(stream) = later(*queue_on(stream), *event);
  return 0;
}
int cuEventElapsedTime(float *milliseconds, long long *start, long long *end) {
  *milliseconds = (float)(*end - *start) / 1e6f;
  return error;
}
#ifndef OLD
int cuCtxRecordEvent(void *context, long long *event) {
  *event = later(streams[0], streams[1]);
  return 0;
}
int cuCtxWaitEvent(void *context, long long *event) {
  streams[0] = later(streams[0], *event), streams[1] = later(streams[1], *event);
  return 0;
}
#endif

int cuInit(unsigned flags) { return has("NO_GPU") ? 100 : 0; }
int cuGetErrorString(int status, const char **text) { return *text = "as the stand-in says", 0; }
int cuDeviceGetCount(int *count) { return *count = 2, 0; }
int cuDeviceGetName(char *name, int size, int device) { return !snprintf(name, size, "Stand-in"); }
int cuDeviceGetPCIBusId(char *id, int size, int at) { return !snprintf(id, size, "0000:3B:00.0"); }
int cuDeviceGetAttribute(int *value, int which, int device) {
  return *value = which == 36 ? 2000000 : which == 37 ? 4096 : 0, 0;
}
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &current, 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
  return *is_active = !device || has("TWO_GPUS"), 0;
}
int cuCtxGetCurrent(void **context) { return *context = current, 0; }
int cuCtxSetCurrent(void *context) { return current = context, 0; }
int cuCtxGetDevice(int *device) { return *device = 0, current ? 0 : 201; }
int cuCtxGetId(void *context, unsigned long long *id) { return *id = context_id, 0; }
int cuMemAlloc_v2(unsigned long long *address, size_t bytes) {
  return has("NO_MEMORY") ? 2 : (*address = context_id, 0);
}
int cuMemHostAlloc(void **memory, size_t size, unsigned flags) { return !(*memory = malloc(size)); }
int cuMemHostGetDevicePointer_v2(void **address, void *memory, unsigned flags) {
  return *address = memory, 0;
}
int cuModuleLoadData(void **module, const char *code) { return 0; }
int cuModuleGetFunction(void **function, void *module, const char *name) {
  return *function = (void *)context_id, 0;
}
