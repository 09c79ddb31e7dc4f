/* Private to steadybench.h: finding a case's implementations, and letting them take turns.

   Their names must be listed before any set-up has run. So each STEADYBENCH_LOOP_OF leaves a
   pointer in a section of its own, where the linker gathers them. */
#ifndef STEADYBENCH_IMPLEMENTATIONS_H
#define STEADYBENCH_IMPLEMENTATIONS_H

#include "state.h"

/* The pointer is read as volatile, so that a linker that drops unused sections sees it used. */
#define STEADYBENCH_IMPLEMENTATION_(name)                                                          \
  __extension__({                                                                                  \
    static struct steadybench_seen_ steadybench_its_seen_;                                         \
    static struct steadybench_implementation_ steadybench_it_ = {                                  \
        name, __func__, __FILE__, __COUNTER__, NULL, &steadybench_its_seen_};                      \
    static struct steadybench_implementation_ *volatile steadybench_listed_                        \
        __attribute__((section("steadybench_loops"), used)) = &steadybench_it_;                    \
    steadybench_listed_;                                                                           \
  })

/* The linker's names for that section's ends. They are null where nothing is in it. */
extern struct steadybench_implementation_ *steadybench_loops_begin_[] __asm__(
    "__start_steadybench_loops") __attribute__((weak));
extern struct steadybench_implementation_ *steadybench_loops_end_[] __asm__(
    "__stop_steadybench_loops") __attribute__((weak));

#define STEADYBENCH_EACH_IMPLEMENTATION_(one, sweep)                                               \
  for (struct steadybench_implementation_ *one = (sweep)->implementations; one; one = one->next)

/* The name of a sole one is empty. Null if there is none. */
static inline struct steadybench_implementation_ *
steadybench_named_(const struct steadybench_sweep_ *sweep, const char *name) {
  STEADYBENCH_EACH_IMPLEMENTATION_(one, sweep)
    if (!strcmp(one->name ? one->name : "", name))
      return one;
  return NULL;
}

/* Those in `function`, in the order of its text. A faulty set is left out, and refused when run. */
static inline void steadybench_add_implementations_(struct steadybench_sweep_ *sweep,
                                                    struct steadybench_seen_ *of_sole,
                                                    const char *function, const char *file) {
  int count = 0, are_named_well = 1;
  struct steadybench_implementation_ **listed = steadybench_loops_begin_;
  for (; listed != steadybench_loops_end_; ++listed) {
    struct steadybench_implementation_ *const one = *listed, **place = &sweep->implementations;
    if (strcmp(one->function, function) || strcmp(one->file, file))
      continue;
    are_named_well &= *one->name && !steadybench_named_(sweep, one->name);
    while (*place && (*place)->order < one->order)
      place = &(*place)->next;
    one->next = *place;
    *place = one;
    ++count;
  }
  sweep->sole.seen = of_sole;
  if (count < 2 || !are_named_well)
    sweep->implementations = &sweep->sole;
}

static inline void steadybench_refuse_loops_(void) {
  steadybench_refuse_("error", "STEADYBENCH_VERSUS needs two or more STEADYBENCH_LOOP_OF, with "
                               "different names, in the case's own body");
}

static inline void steadybench_begin_versus_(void) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  if (!state->running->name)
    steadybench_refuse_loops_();
  else if (state->loop_has_begun)
    steadybench_refuse_("error", "it has more than one STEADYBENCH_VERSUS");
  state->has_met_own_loop = 1;
}

/* Returns whether to go through the block, in search of the loop that is asked for. */
static inline int steadybench_repeat_versus_(void) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  if (!state->has_met_own_loop)
    steadybench_refuse_("error", "it never reaches this STEADYBENCH_LOOP_OF");
  state->has_met_own_loop = 0;
  return state->is_in_versus = !state->loop_is_over && !state->refusal;
}

__attribute__((noinline, unused)) static size_t
steadybench_is_turn_of_(const struct steadybench_implementation_ *one) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  if (!state->is_in_versus)
    steadybench_refuse_("error", "it has a STEADYBENCH_LOOP_OF outside STEADYBENCH_VERSUS");
  else if (steadybench_named_(state->sweep, one->name) != one)
    steadybench_refuse_loops_();
  if (one != state->running || state->loop_is_over || state->refusal)
    return 0;
  state->has_met_own_loop = state->is_in_own_loop = 1;
  return 1;
}

/* Whether a case's report tells of it. */
static inline int steadybench_is_reported_(const struct steadybench_implementation_ *one) {
  return !one->name || one->seen->has_value;
}

#endif
