/* Private to steadybench.h: the cases, and what all the files of a program share. */
#ifndef STEADYBENCH_STATE_H
#define STEADYBENCH_STATE_H

#if defined(__STRICT_ANSI__) && !defined(_POSIX_C_SOURCE) && !defined(_GNU_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifndef CLOCK_MONOTONIC
#error "include steadybench.h before other headers, or compile with -D_POSIX_C_SOURCE=200809L"
#endif

enum { STEADYBENCH_MOST_AXES_ = 3, STEADYBENCH_REASON_ = 1024, STEADYBENCH_HOST_TIMES_ = 31 };

/* What has been seen of one implementation in the latest case. Times are in nanoseconds. */
struct steadybench_seen_ {
  int has_value;
  int has_passed;       /* in the running set-up */
  int has_first_pass;
  long long first_pass; /* its time */
  struct steadybench_part_ *first_parts, *later_parts; /* checked values of one pass; of several */

  /* Under the device's clock */
  double host_times[STEADYBENCH_HOST_TIMES_]; /* the latest */
  size_t host_passes, passes_since_host;
  int idle_passes; /* in a row */

  /* Its row, when the program is run by hand */
  double median, mean;
  const char *refusal;
  char reason[STEADYBENCH_REASON_];
};

/* One STEADYBENCH_LOOP_OF; or, with no name, the STEADYBENCH_LOOP of any other case. */
struct steadybench_implementation_ {
  const char *name, *function, *file;
  int order;
  struct steadybench_implementation_ *next;
  struct steadybench_seen_ *seen;
};

/* One STEADYBENCH_CASE: a case for each combination of its axes' values. */
struct steadybench_sweep_ {
  const char *name;
  void (*call)(const long long *values);
  struct {
    const char *name;
    const long long *values;
    size_t count;
  } axes[STEADYBENCH_MOST_AXES_];
  size_t axis_count;
  struct steadybench_implementation_ *implementations; /* the base first; or just `sole` */
  struct steadybench_implementation_ sole;
  struct steadybench_sweep_ *next;
};

struct steadybench_chosen_ {
  const struct steadybench_sweep_ *sweep; /* null past the last case */
  long long values[STEADYBENCH_MOST_AXES_];
};

struct steadybench_request_ {
  size_t index, iterations; /* no iterations: there are no more requests */
  struct steadybench_implementation_ *of;
  int renew, wants_values, end, check, count, own, trace;
};

/* Times are in nanoseconds. */
struct steadybench_slice_ {
  size_t trials;          /* single calls still to come before the batches; not in the median */
  size_t calls;           /* that count in the mean */
  size_t batches, done;   /* none planned until the trials are over */
  size_t size;            /* of the running batch; 0 between slices */
  long long start, total; /* of the running batch; of all that count in the mean */
  long long fastest_trial;
  double *times;    /* of a call, for each batch */
  long long *spans; /* if it is traced: when each call began, returned and was done */
  int times_wait;   /* the host's clock runs until the device is done */
  int is_by_device; /* the running batch is on the device's clock */
};

/* What steadybench_cuda.h lends to the rest, which so has nothing to link. Each may refuse. */
struct steadybench_device_ {
  void (*wait)(void);
  void (*flush)(void);
  void (*start_clock)(void);
  long long (*stop_clock)(void); /* nanoseconds; 0 if the pass must be made again */
};

/* What a set-up has said of its case. */
struct steadybench_options_ {
  double bytes, flops, items; /* of one pass; 0 if not given */
  const struct steadybench_device_ *device; /* null unless it uses steadybench_cuda.h */
  int has_device_clock, has_cold_l2;
  void *stream;

  /* Of the device, once its loop has begun */
  int is_open;
  char device_name[256], device_address[32];
  double peak_bandwidth;
};

struct steadybench_shared_ {
  struct steadybench_sweep_ *sweeps;
  FILE *requests; /* null when the program is run by hand */
  FILE *answers;
  struct steadybench_request_ request;
  struct steadybench_slice_ slice;
  int failures;
  int has_cuda;       /* some file includes steadybench_cuda.h */
  long long asked_at; /* by hand: when the running slice was asked for */
  int is_toggled;     /* callgrind treats this thread unlike the others */

  /* Of the latest case */
  size_t index;
  const struct steadybench_sweep_ *sweep; /* null before the first */
  int has_offered;                        /* it calls steadybench_check */

  /* Of the running set-up */
  int (*wait)(void *);
  void *wait_context;
  int wait_is_timed;
  struct steadybench_options_ options;
  struct steadybench_implementation_ *running;
  int is_in_versus, is_in_own_loop, has_met_own_loop;
  int loop_has_begun, loop_is_over;
  int is_answered;     /* the request is no longer about it */
  const char *refusal; /* "error", "skip" or null */
  int is_unfair;       /* the error is one that no other way of launching would mend */
  char reason[STEADYBENCH_REASON_];
  int heeds; /* steadybench_check has something to do */
  int has_rtol;
  double rtol;
  struct steadybench_part_ *parts; /* null unless it is set up for its values alone */
  int offers, parts_lock, passes_left;
};

#ifdef __cplusplus
extern "C" {
#endif
extern struct steadybench_shared_ steadybench_state_;
__attribute__((weak)) struct steadybench_shared_ steadybench_state_;
#ifdef __cplusplus
}
#endif

static inline void steadybench_add_axis_(struct steadybench_sweep_ *sweep, const char *name,
                                         const long long *values, size_t count) {
  sweep->axes[sweep->axis_count].name = name;
  sweep->axes[sweep->axis_count].values = values;
  sweep->axes[sweep->axis_count++].count = count;
}

static inline void steadybench_add_sweep_(struct steadybench_sweep_ *sweep, const char *name,
                                          void (*call)(const long long *)) {
  struct steadybench_sweep_ **end = &steadybench_state_.sweeps;
  while (*end)
    end = &(*end)->next;
  sweep->name = name;
  sweep->call = call;
  *end = sweep;
}

/* The last axis changes fastest. */
static inline struct steadybench_chosen_ steadybench_choose_(size_t index) {
  struct steadybench_chosen_ chosen = {steadybench_state_.sweeps, {0}};
  for (; chosen.sweep; chosen.sweep = chosen.sweep->next) {
    size_t cases = 1;
    for (size_t axis = chosen.sweep->axis_count; axis--;) {
      const size_t count = chosen.sweep->axes[axis].count;
      chosen.values[axis] = chosen.sweep->axes[axis].values[index / cases % count];
      cases *= count;
    }
    if (index < cases)
      break;
    index -= cases;
  }
  return chosen;
}

/* The first reason stands. One that no request is waiting for can only be logged. */
static inline void steadybench_refuse_(const char *refusal, const char *reason) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  if (state->is_answered) {
    fprintf(stderr, "%s after a case was measured: %s\n", refusal, reason);
  } else if (!state->refusal) {
    state->refusal = refusal;
    state->is_unfair = 0;
    snprintf(state->reason, sizeof state->reason, "%.1000s", reason);
  }
}

static inline void steadybench_refuse_as_unfair_(const char *reason) {
  const int is_first = !steadybench_state_.refusal;
  steadybench_refuse_("error", reason);
  steadybench_state_.is_unfair |= is_first;
}

#endif
