/* Private to steadybench_cuda.h: timing a pass with events on the device.

   A small kernel, the gate, holds the device back until the host has queued the whole pass, so that
   no launch is waited for between the events. All streams begin after the first event, and the
   second comes when all are done. What two events read with nothing between them is subtracted.
   That leaves the time that the pass adds to a busy stream. */
#ifndef STEADYBENCH_CUDA_CLOCK_H
#define STEADYBENCH_CUDA_CLOCK_H

#include "cuda_device.h"
#include "timing.h"

enum {
  /* A pass that waits for the device would wait for the gate, which so gives up after this many
     nanoseconds. That is well within a display's watchdog. */
  STEADYBENCH_GATE_PATIENCE_ = 500000000,
  /* One such pass in a set-up may have loaded a kernel, or have been stopped. It is made again. */
  STEADYBENCH_FORGIVEN_TIMEOUTS_ = 1,
  STEADYBENCH_CALIBRATION_PASSES_ = 21,
  STEADYBENCH_MOST_IDLE_PASSES_ = 8, /* in a row; then the case has no work for the device */
  STEADYBENCH_IS_OPEN_ = 0,          /* the places of the gate's flags */
  STEADYBENCH_HAS_GIVEN_UP_ = 1,
  STEADYBENCH_MAPPED_MEMORY_ = 2, /* the driver's flags */
  STEADYBENCH_UNTIMED_EVENT_ = 2
};

/* A pass is idle if it reads under this many times what an empty one does. An empty kernel reads
   about twice as much. */
#define STEADYBENCH_OVER_IDLE_ 1.25

static inline const char *steadybench_gate_code_(void) {
  return ".version 6.0\n.target sm_50\n.address_size 64\n"
         ".visible .entry steadybench_gate(.param .u64 flags, .param .u64 patience) {\n"
         "  .reg .pred stop;\n"
         "  .reg .u32 is_open;\n"
         "  .reg .u64 address, now, deadline;\n"
         "  ld.param.u64 address, [flags];\n"
         "  ld.param.u64 deadline, [patience];\n"
         "  mov.u64 now, %globaltimer;\n"
         "  add.u64 deadline, deadline, now;\n"
         "poll:\n"
         "  ld.volatile.global.u32 is_open, [address];\n"
         "  setp.ne.u32 stop, is_open, 0;\n"
         "  @stop ret;\n"
         "  mov.u64 now, %globaltimer;\n"
         "  setp.ge.u64 stop, now, deadline;\n"
         "  @!stop bra poll;\n"
         "  st.volatile.global.u32 [address + 4], 1;\n"
         "  ret;\n"
         "}\n";
}

static inline int steadybench_make_gate_(struct steadybench_cuda_objects_ *own) {
  void *module = NULL, *flags = NULL;
  if (!STEADYBENCH_CUDA_(cuMemHostAlloc, (&flags, 2 * sizeof(int), STEADYBENCH_MAPPED_MEMORY_)))
    return 0;
  own->flags = (volatile unsigned *)flags;
  return STEADYBENCH_CUDA_(cuMemHostGetDevicePointer, (&own->flags_on_device, flags, 0)) &&
         STEADYBENCH_CUDA_(cuEventCreate, (&own->start, 0)) &&
         STEADYBENCH_CUDA_(cuEventCreate, (&own->joined, STEADYBENCH_UNTIMED_EVENT_)) &&
         STEADYBENCH_CUDA_(cuEventCreate, (&own->end, 0)) &&
         STEADYBENCH_CUDA_(cuModuleLoadData, (&module, steadybench_gate_code_())) &&
         STEADYBENCH_CUDA_(cuModuleGetFunction, (&own->gate, module, "steadybench_gate"));
}

static inline int steadybench_close_gate_(int for_all_streams) {
  struct steadybench_cuda_objects_ *const own = &steadybench_cuda_.objects;
  void *const stream = steadybench_state_.options.stream;
  unsigned long long patience = STEADYBENCH_GATE_PATIENCE_;
  void *values[] = {&own->flags_on_device, &patience};
  own->flags[STEADYBENCH_IS_OPEN_] = 0;
  own->flags[STEADYBENCH_HAS_GIVEN_UP_] = 0;
  const int is_closed =
      STEADYBENCH_CUDA_(cuLaunchKernel, (own->gate, 1, 1, 1, 1, 1, 1, 0, stream, values, NULL)) &&
      STEADYBENCH_CUDA_(cuEventRecord, (own->start, stream)) &&
      (!for_all_streams ||
       STEADYBENCH_CUDA_(cuCtxWaitEvent, (steadybench_cuda_.context, own->start)));
  own->flags[STEADYBENCH_IS_OPEN_] = !is_closed;
  return is_closed;
}

/* Returns the nanoseconds between the events, or -1 if they do not count. */
static inline double steadybench_open_gate_(int for_all_streams) {
  struct steadybench_cuda_shared_ *const cuda = &steadybench_cuda_;
  struct steadybench_cuda_objects_ *const own = &cuda->objects;
  void *const stream = steadybench_state_.options.stream;
  float milliseconds = 0;
  /* Timing the context's own event would cost more: with many streams, several microseconds. */
  const int is_queued =
      (!for_all_streams || (STEADYBENCH_CUDA_(cuCtxRecordEvent, (cuda->context, own->joined)) &&
                            STEADYBENCH_CUDA_(cuStreamWaitEvent, (stream, own->joined, 0)))) &&
      STEADYBENCH_CUDA_(cuEventRecord, (own->end, stream));
  __atomic_store_n(own->flags + STEADYBENCH_IS_OPEN_, 1, __ATOMIC_SEQ_CST);
  steadybench_wait_for_cuda_();
  if (!is_queued || !STEADYBENCH_CUDA_(cuEventElapsedTime, (&milliseconds, own->start, own->end)))
    return -1;
  if (!own->flags[STEADYBENCH_HAS_GIVEN_UP_])
    return 1e6 * (double)milliseconds;
  if (++cuda->timeouts > STEADYBENCH_FORGIVEN_TIMEOUTS_)
    steadybench_refuse_as_unfair_(
        "its pass waits for the device, or cannot be queued whole within 0.5 s, so the device's "
        "clock would include the host's time; use steadybench_host_clock or --metric device_time");
  return -1;
}

static inline double steadybench_time_of_nothing_(int for_all_streams) {
  double times[STEADYBENCH_CALIBRATION_PASSES_];
  size_t count = 0;
  while (count < STEADYBENCH_CALIBRATION_PASSES_) {
    if (steadybench_state_.refusal || !steadybench_close_gate_(for_all_streams))
      return 0;
    times[count] = steadybench_open_gate_(for_all_streams);
    count += times[count] >= 0;
  }
  return steadybench_median_(times, count);
}

/* Only the cost on one stream is subtracted. Joining the others may overlap a pass's work, and
   then costs less than it does around nothing. */
static inline int steadybench_calibrate_(struct steadybench_cuda_shared_ *cuda) {
  if (!cuda->covers_all_streams) {
    steadybench_refuse_as_unfair_("this driver's events see only one stream; get one for CUDA 12.5 "
                                  "or later, or use steadybench_host_clock");
    return 0;
  }
  if (!steadybench_has_one_gpu_())
    return 0;
  if (!cuda->objects.gate && !steadybench_make_gate_(&cuda->objects))
    return 0;
  cuda->events_cost = steadybench_time_of_nothing_(0);
  cuda->idle_time = steadybench_time_of_nothing_(1);
  return !steadybench_state_.refusal;
}

static inline void steadybench_start_device_clock_(void) {
  struct steadybench_cuda_shared_ *const cuda = &steadybench_cuda_;
  if (!cuda->is_calibrated)
    cuda->is_calibrated = steadybench_calibrate_(cuda);
  if (cuda->is_calibrated)
    steadybench_close_gate_(1);
}

static inline long long steadybench_stop_device_clock_(void) {
  const struct steadybench_cuda_shared_ *const cuda = &steadybench_cuda_;
  int *const idle_passes = &steadybench_state_.running->seen->idle_passes;
  const double time = steadybench_open_gate_(1);
  if (time < 0)
    return 0;
  *idle_passes = time < STEADYBENCH_OVER_IDLE_ * cuda->idle_time ? *idle_passes + 1 : 0;
  if (*idle_passes >= STEADYBENCH_MOST_IDLE_PASSES_)
    steadybench_refuse_as_unfair_("the device's clock sees no work: its pass queues none on the "
                                  "current GPU before it returns");
  const long long net = (long long)(time - cuda->events_cost + 0.5);
  return net > 0 ? net : 1; /* an idle pass may read less than the usual one */
}

#endif
