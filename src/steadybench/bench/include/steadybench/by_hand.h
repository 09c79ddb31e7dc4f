/* Private to steadybench.h: the table of a program that is run by hand, and its requests. */
#ifndef STEADYBENCH_BY_HAND_H
#define STEADYBENCH_BY_HAND_H

#include "protocol.h"

enum { STEADYBENCH_BY_HAND_NANOSECONDS_ = 100000000, STEADYBENCH_LABEL_WIDTH_ = 40 };

static inline void steadybench_print_time_(FILE *out, double time) {
  static const char *const units[] = {"ns", "us", "ms", "s "};
  int unit = 0;
  for (; unit < 3 && time >= 1000; ++unit)
    time /= 1000;
  fprintf(out, " %9.3f %s", time, units[unit]);
}

static inline void steadybench_print_rate_(FILE *out, double amount, double nanoseconds,
                                           const char *unit) {
  static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
  int prefix = 0;
  if (amount <= 0 || nanoseconds <= 0)
    return;
  double rate = amount / nanoseconds * 1e9;
  for (; prefix < 5 && rate >= 1000; ++prefix)
    rate /= 1000;
  fprintf(out, " %9.3f %s%s/s", rate, prefixes[prefix], unit);
}

/* A failure at the case's end holds for each implementation that has none of its own. */
static inline void steadybench_print_row_(struct steadybench_shared_ *state,
                                          const struct steadybench_implementation_ *one) {
  FILE *const out = state->answers;
  const struct steadybench_seen_ *const seen = one->seen;
  const char *const refusal = seen->refusal ? seen->refusal : state->refusal;
  int width = steadybench_print_label_(out, steadybench_choose_(state->index));
  if (one->name)
    width += fprintf(out, " [%s]", one->name);
  fprintf(out, "%*s", width < STEADYBENCH_LABEL_WIDTH_ ? STEADYBENCH_LABEL_WIDTH_ - width : 0, "");
  if (refusal) {
    fprintf(out, " %s: %s", refusal, seen->refusal ? seen->reason : state->reason);
    state->failures += !strcmp(refusal, "error");
  } else {
    steadybench_print_time_(out, seen->median);
    steadybench_print_time_(out, seen->mean);
    steadybench_print_rate_(out, state->options.bytes, seen->median, "B");
    steadybench_print_rate_(out, state->options.flops, seen->median, "FLOP");
    steadybench_print_rate_(out, state->options.items, seen->median, "items");
  }
  fputc('\n', out);
  fflush(out);
}

static inline void steadybench_ask_for_case_(struct steadybench_request_ *request, size_t index) {
  const struct steadybench_sweep_ *const sweep = steadybench_choose_(index).sweep;
  request->index = index;
  request->end = 0;
  request->iterations = sweep ? 1 : 0;
  request->of = sweep ? sweep->implementations : NULL;
}

static inline void steadybench_begin_by_hand_(struct steadybench_shared_ *state) {
  state->answers = stdout;
  printf("%-*s %12s %12s\n", STEADYBENCH_LABEL_WIDTH_, "case", "median", "mean");
  steadybench_ask_for_case_(&state->request, 0);
}

/* Untimed work counts: a cold cache can take a hundred times as long as the pass. */
static inline int steadybench_is_slice_short_(struct steadybench_shared_ *state) {
  const long long asked_at = state->asked_at;
  const size_t iterations = state->request.iterations;
  state->asked_at = steadybench_now_();
  return iterations == 1 || (iterations < STEADYBENCH_MOST_ITERATIONS_ &&
                             state->asked_at - asked_at < STEADYBENCH_BY_HAND_NANOSECONDS_);
}

/* In the runner's place: doubles each implementation's slice until it is long, ends the case, and
   prints its rows. */
static inline void steadybench_go_on_by_hand_(struct steadybench_shared_ *state) {
  struct steadybench_request_ *const request = &state->request;
  if (request->end) {
    STEADYBENCH_EACH_IMPLEMENTATION_(one, state->sweep)
      steadybench_print_row_(state, one);
    steadybench_ask_for_case_(request, request->index + 1);
    return;
  }
  struct steadybench_seen_ *const seen = request->of->seen;
  if (state->refusal) {
    seen->refusal = state->refusal;
    memcpy(seen->reason, state->reason, sizeof seen->reason);
  } else if (steadybench_is_slice_short_(state)) {
    request->iterations *= 2;
    return;
  } else {
    seen->median = steadybench_median_(state->slice.times, state->slice.done);
    seen->mean = steadybench_mean_(state);
  }
  request->iterations = 1;
  request->of = request->of->next;
  request->end = !request->of;
}

#endif
