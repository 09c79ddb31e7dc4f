/* Private to steadybench.h: cutting a slice into batches, and timing them. */
#ifndef STEADYBENCH_TIMING_H
#define STEADYBENCH_TIMING_H

#include "counting.h"
#include "state.h"

enum {
  STEADYBENCH_MOST_ITERATIONS_ = 1 << 30,
  STEADYBENCH_MOST_VALUES_ = 10000,
  /* Reading the clock costs about 1% of a call of this many nanoseconds, so shorter calls are timed
     in batches. A few single calls tell whether they are. */
  STEADYBENCH_SHORT_CALL_ = 4000,
  STEADYBENCH_TRIAL_CALLS_ = 3,
  /* Their size comes from the request alone, so both sides get the same. A slice of a millisecond
     has fewer calls than this unless they are short, so sides around that limit agree too. */
  STEADYBENCH_BATCHES_ = 256,
  /* Under the device's clock, at most one more pass for so many is timed by the host's. */
  STEADYBENCH_PASSES_PER_HOST_PASS_ = 16
};

static inline long long steadybench_now_(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline void steadybench_await_(void) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  const int status = state->wait ? state->wait(state->wait_context) : 0;
  if (status) {
    char reason[64];
    snprintf(reason, sizeof reason, "waiting for the device gave status %d", status);
    steadybench_refuse_("error", reason);
  }
  if (state->options.device)
    state->options.device->wait();
}

static inline int steadybench_waits_(const struct steadybench_shared_ *state) {
  return state->wait || state->options.device;
}

/* The device's clock leaves the host's waiting out, and so does a count of such a case. */
static inline int steadybench_times_wait_(const struct steadybench_shared_ *state) {
  if (state->options.has_device_clock)
    return !state->request.count;
  return state->wait ? state->wait_is_timed : state->options.device != NULL;
}

/* A trace or a count must not have the clock's own work in it. */
static inline int steadybench_is_by_device_(const struct steadybench_shared_ *state) {
  return state->options.has_device_clock && !state->request.count && !state->request.trace;
}

/* Calls on a device would overlap, by as much as a batch allows. Values are for percentiles, of
   which a batch would hide the slowest calls. */
static inline int steadybench_may_batch_(const struct steadybench_shared_ *state) {
  return state->request.iterations > STEADYBENCH_BATCHES_ && !steadybench_waits_(state) &&
         !state->request.wants_values && !state->request.trace;
}

/* A first call is cold, and is left out unless it is all that the runner's warm-up asks for. It may
   load kernels, for which the device must not be held back. */
static inline void steadybench_begin_slice_(void) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  struct steadybench_slice_ *const slice = &state->slice;
  const int after_set_up = !state->running->seen->has_passed;
  if (state->request.trace)
    slice->trials = 0;
  else if (state->request.count || state->options.has_device_clock)
    slice->trials = after_set_up;
  else if (steadybench_may_batch_(state))
    slice->trials = STEADYBENCH_TRIAL_CALLS_;
  else
    slice->trials = after_set_up && (state->request.iterations > 1 || state->request.renew);
  slice->batches = slice->done = slice->calls = 0;
  slice->total = 0;
  slice->times_wait = steadybench_times_wait_(state);
  slice->fastest_trial = STEADYBENCH_SHORT_CALL_;
  if (after_set_up)
    steadybench_await_();
}

static inline void steadybench_plan_batches_(void) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  struct steadybench_slice_ *const slice = &state->slice;
  const size_t iterations = state->request.iterations;
  const size_t most = slice->fastest_trial < STEADYBENCH_SHORT_CALL_ ? STEADYBENCH_BATCHES_
                                                                     : STEADYBENCH_MOST_VALUES_;
  slice->batches =
      steadybench_may_batch_(state) ? iterations / ((iterations + most - 1) / most) : iterations;
  if (state->request.count)
    slice->batches = steadybench_waits_(state) ? iterations : 1;
  free(slice->times);
  slice->times = (double *)malloc(slice->batches * sizeof(double));
  free(slice->spans);
  slice->spans =
      state->request.trace ? (long long *)malloc(3 * slice->batches * sizeof(long long)) : NULL;
  if (!slice->times || (state->request.trace && !slice->spans))
    steadybench_refuse_("error", "no memory for the times of a slice");
}

/* This thread is counted only in its timed calls. The others may be doing the case's work, and are
   counted for the whole slice; or, where the request says `own`, not at all. */
static inline void steadybench_count_thread_(struct steadybench_shared_ *state, int is_counted) {
  const int is_toggled = is_counted == state->request.own;
  if (state->is_toggled != is_toggled)
    steadybench_tell_callgrind_(STEADYBENCH_TOGGLE_THREAD_);
  state->is_toggled = is_toggled;
}

static inline void steadybench_count_batch_(struct steadybench_shared_ *state) {
  if (!state->slice.done) {
    steadybench_tell_callgrind_(STEADYBENCH_INSTRUMENT_);
    steadybench_tell_callgrind_(STEADYBENCH_ZERO_COUNTS_);
  }
  steadybench_count_thread_(state, 1);
}

static inline void steadybench_prepare_device_(struct steadybench_shared_ *state) {
  struct steadybench_slice_ *const slice = &state->slice;
  if (state->options.has_cold_l2 && !state->request.count)
    state->options.device->flush();
  slice->is_by_device = steadybench_is_by_device_(state) && !slice->trials && !state->refusal &&
                        slice->done < slice->batches;
  if (slice->is_by_device)
    state->options.device->start_clock();
}

/* Returns its number of calls, or 0 if the case has failed. */
static inline size_t steadybench_begin_batch_(void) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  struct steadybench_slice_ *const slice = &state->slice;
  const size_t iterations = state->request.iterations;
  if (!slice->trials && !slice->batches)
    steadybench_plan_batches_();
  slice->is_by_device = 0;
  if (state->options.device && !state->refusal)
    steadybench_prepare_device_(state);
  if (state->refusal)
    return 0;
  slice->size =
      slice->trials ? 1 : iterations / slice->batches + (slice->done < iterations % slice->batches);
  if (state->request.count && !slice->trials)
    steadybench_count_batch_(state);
  slice->start = steadybench_now_();
  return slice->size;
}

static inline long long steadybench_stop_host_clock_(struct steadybench_shared_ *state) {
  struct steadybench_slice_ *const slice = &state->slice;
  const long long returned = state->request.trace ? steadybench_now_() : 0;
  if (slice->times_wait)
    steadybench_await_();
  const long long span = steadybench_now_() - slice->start;
  if (state->request.count && !slice->trials)
    steadybench_count_thread_(state, 0);
  if (!slice->times_wait)
    steadybench_await_();
  if (state->request.trace) {
    long long *const own = slice->spans + 3 * slice->done;
    own[0] = slice->start;
    own[2] = steadybench_now_();
    /* Without steadybench_cuda.h a trace has the case's own wait in it, so here it has too. */
    own[1] = state->options.device ? returned : own[2];
  }
  return span;
}

static inline int steadybench_wants_host_pass_(const struct steadybench_seen_ *seen) {
  return !seen->host_passes || seen->passes_since_host >= STEADYBENCH_PASSES_PER_HOST_PASS_;
}

/* Under the device's clock. A slice may end with a pass for the host's time, which is then warm. */
static inline int steadybench_end_device_pass_(struct steadybench_shared_ *state) {
  struct steadybench_slice_ *const slice = &state->slice;
  struct steadybench_seen_ *const seen = state->running->seen;
  if (!slice->is_by_device) {
    steadybench_await_();
    seen->host_times[seen->host_passes++ % STEADYBENCH_HOST_TIMES_] =
        (double)(steadybench_now_() - slice->start);
    seen->passes_since_host = 0;
    return 1;
  }
  const long long span = state->options.device->stop_clock();
  steadybench_await_();
  if (!span)
    return 0;
  slice->total += span;
  ++slice->calls;
  ++seen->passes_since_host;
  slice->times[slice->done++] = (double)span;
  return slice->done == slice->batches && !steadybench_wants_host_pass_(seen);
}

/* Returns whether it was the slice's last. */
static inline int steadybench_end_batch_(void) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  struct steadybench_slice_ *const slice = &state->slice;
  if (steadybench_is_by_device_(state) && !slice->trials)
    return steadybench_end_device_pass_(state);
  const long long span = steadybench_stop_host_clock_(state);
  struct steadybench_seen_ *const seen = state->running->seen;
  if (!seen->has_first_pass)
    seen->first_pass = span;
  /* A stall that comes every so many calls may always fall on a trial. */
  if (seen->has_passed || !slice->trials) {
    slice->total += span;
    slice->calls += slice->size;
  }
  seen->has_passed = seen->has_first_pass = 1;
  if (slice->trials) {
    --slice->trials;
    if (span < slice->fastest_trial)
      slice->fastest_trial = span;
    return 0;
  }
  slice->times[slice->done++] = (double)span / (double)slice->size;
  return slice->done == slice->batches;
}

static inline int steadybench_ascending_(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

/* It sorts the times. */
static inline double steadybench_median_(double *times, size_t count) {
  qsort(times, count, sizeof(double), steadybench_ascending_);
  return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static inline double steadybench_mean_(const struct steadybench_shared_ *state) {
  return (double)state->slice.total / (double)state->slice.calls;
}

#endif
