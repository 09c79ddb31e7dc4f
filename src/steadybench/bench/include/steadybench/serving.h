/* Private to steadybench.h: setting cases up and running their loops, as the requests ask.

   Requests are read and answered from inside a case's loop, so its set-up can live on the stack.
   The loop ends when a request is for another case, for a fresh set-up, or for the case's end. */
#ifndef STEADYBENCH_SERVING_H
#define STEADYBENCH_SERVING_H

#include "by_hand.h"
#include "protocol.h"
#include "report.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* Answers the request, and takes the next. */
static inline void steadybench_go_on_(struct steadybench_shared_ *state) {
  if (!state->requests) {
    steadybench_go_on_by_hand_(state);
    return;
  }
  if (!state->request.end)
    state->request.of->seen->has_value = !state->refusal;
  if (state->refusal)
    steadybench_print_refusal_(state->answers, state->refusal, state->reason, state->is_unfair);
  else if (state->request.end)
    steadybench_print_report_(state);
  else
    steadybench_print_answer_(state);
  steadybench_read_request_(state);
}

/* Answers for the slice, and returns whether the next request is for more of this loop. */
static inline int steadybench_end_slice_(struct steadybench_shared_ *state) {
  const struct steadybench_request_ *const request = &state->request;
  steadybench_go_on_(state);
  state->is_answered = !request->iterations || request->index != state->index;
  state->loop_is_over = state->is_answered || request->renew || request->end;
  if (state->loop_is_over || request->of == state->running)
    return !state->loop_is_over;
  state->running = request->of;
  state->slice.size = 0;
  state->is_in_own_loop = 0;
  return 0;
}

/* Ends a batch, of which `left` calls were not made. Returns the size of the next, or 0. */
__attribute__((noinline, unused)) static size_t steadybench_next_(size_t left) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  if (left || state->loop_is_over) {
    steadybench_refuse_("error", left ? "it breaks out of STEADYBENCH_LOOP"
                                      : "it has more than one STEADYBENCH_LOOP");
    return 0;
  }
  if (state->running->name && !state->is_in_own_loop) {
    steadybench_refuse_("error", "it has a STEADYBENCH_LOOP beside its STEADYBENCH_LOOP_OF");
    return 0;
  }
  state->loop_has_begun = 1;
  if (state->parts) {
    steadybench_await_();
    state->loop_is_over = !state->passes_left--;
    state->heeds = state->passes_left <= 0; /* in the last pass, and after it */
    return state->slice.size = !state->loop_is_over && !state->refusal;
  }
  if (!state->slice.size) {
    steadybench_begin_slice_();
  } else if (steadybench_end_batch_() && !state->refusal) {
    if (!steadybench_end_slice_(state))
      return 0;
    steadybench_begin_slice_();
  }
  return steadybench_begin_batch_();
}

/* By their names in the library, since a strict standard hides their declarations. */
void steadybench_srandom_(unsigned seed) __asm__("srandom");
void steadybench_srand48_(long seed) __asm__("srand48");

/* One set-up, from the case's first line to its last. */
static inline void steadybench_call_case_(struct steadybench_shared_ *state,
                                          struct steadybench_implementation_ *first) {
  const struct steadybench_chosen_ chosen = steadybench_choose_(state->index);
  if (state->request.count) { /* a set-up runs far faster so */
    steadybench_count_thread_(state, !state->request.own);
    steadybench_tell_callgrind_(STEADYBENCH_STOP_INSTRUMENTING_);
  }
  state->wait = NULL;
  state->wait_is_timed = state->loop_has_begun = state->loop_is_over = state->has_rtol = 0;
  state->is_in_versus = state->is_in_own_loop = 0;
  memset(&state->options, 0, sizeof state->options);
  STEADYBENCH_EACH_IMPLEMENTATION_(one, chosen.sweep)
    one->seen->has_passed = 0;
  state->running = first;
  state->slice.size = 0;
  state->heeds = 1;
  srand(1);
  steadybench_srandom_(1);
  steadybench_srand48_(1);
  chosen.sweep->call(chosen.values);
  state->heeds = 0;
  if (!state->loop_is_over)
    steadybench_refuse_("error", state->slice.size ? "it returns from inside STEADYBENCH_LOOP"
                                                   : "it returns without a STEADYBENCH_LOOP");
}

static inline struct steadybench_part_ *
steadybench_take_values_(struct steadybench_shared_ *state, struct steadybench_implementation_ *of,
                         int passes) {
  struct steadybench_part_ *const parts =
      (struct steadybench_part_ *)calloc(STEADYBENCH_PARTS_, sizeof *parts);
  if (!parts)
    steadybench_refuse_("error", "no memory for the values of steadybench_check");
  state->offers = 0;
  state->passes_left = passes;
  state->parts = parts;
  if (!state->refusal)
    steadybench_call_case_(state, of);
  state->parts = NULL;
  return parts;
}

/* Or a fresh set-up's output may be an earlier one's, result and all. Glibc spares small blocks. */
static inline void steadybench_scramble_heap_(int byte) {
#ifdef __GLIBC__
  mallopt(M_PERTURB, byte);
#else
  (void)byte;
#endif
}

/* Each has set-ups of its own, so that none can pass on what another has left in their output. */
static inline void steadybench_take_all_values_(struct steadybench_shared_ *state) {
  STEADYBENCH_EACH_IMPLEMENTATION_(one, state->sweep) {
    if (!steadybench_is_reported_(one))
      continue;
    if (one->name)
      steadybench_scramble_heap_(0xa5);
    one->seen->first_parts = steadybench_take_values_(state, one, 1);
    one->seen->later_parts = steadybench_take_values_(state, one, STEADYBENCH_LATER_PASS_);
    if (one->name)
      steadybench_scramble_heap_(0);
  }
}

static inline void steadybench_turn_to_case_(struct steadybench_shared_ *state, size_t index) {
  state->index = index;
  state->sweep = steadybench_choose_(index).sweep;
  state->has_offered = 0;
  memset(&state->options, 0, sizeof state->options);
  STEADYBENCH_EACH_IMPLEMENTATION_(one, state->sweep)
    memset(one->seen, 0, sizeof *one->seen);
}

/* Serves the requests that one set-up can, and the one that its tear-down answers. */
static inline void steadybench_run_case_(struct steadybench_shared_ *state) {
  const struct steadybench_request_ *const request = &state->request;
  if (!state->sweep || request->index != state->index)
    steadybench_turn_to_case_(state, request->index);
  state->refusal = NULL;
  state->is_answered = 0;
  if (!request->end)
    steadybench_call_case_(state, request->of);
  if (state->is_answered || !(state->refusal || request->end))
    return;
  if (!state->refusal && request->check && state->has_offered)
    steadybench_take_all_values_(state);
  steadybench_go_on_(state);
  STEADYBENCH_EACH_IMPLEMENTATION_(one, state->sweep) {
    free(one->seen->first_parts);
    free(one->seen->later_parts);
    one->seen->first_parts = one->seen->later_parts = NULL;
  }
}

/* Standard output becomes the protocol's alone: what the cases print goes to standard error. */
static inline int steadybench_take_streams_(struct steadybench_shared_ *state) {
  state->requests = fdopen(dup(STDIN_FILENO), "r");
  state->answers = fdopen(dup(STDOUT_FILENO), "w");
  return state->requests && state->answers && freopen("/dev/null", "r", stdin) &&
         dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
}

static inline int steadybench_serve_(void) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  struct stat input;
  if (!state->sweeps) {
    fputs("error: the program has no STEADYBENCH_CASE\n", stderr);
    return 2;
  }
  if (fstat(STDIN_FILENO, &input) || S_ISCHR(input.st_mode)) {
    steadybench_begin_by_hand_(state);
  } else if (steadybench_take_streams_(state)) {
    steadybench_print_list_(state->answers);
    steadybench_read_request_(state);
  } else {
    perror("error: taking standard input and output");
    return 2;
  }
  while (state->request.iterations)
    steadybench_run_case_(state);
  return state->failures ? 1 : 0;
}

#endif
