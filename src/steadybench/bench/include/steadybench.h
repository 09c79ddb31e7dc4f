/* Benchmark cases in C99 or later, for GCC, Clang and nvcc. C++ includes steadybench.hpp.

     STEADYBENCH_CASE(fill, (bytes, 1024, 1 << 20)) {   // a case for each value
       char *data = malloc(bytes);                      // set-up, not timed
       STEADYBENCH_LOOP { memset(data, 1, bytes); steadybench_keep(data); }
       steadybench_check(data, bytes);                  // both sides must agree on it
       free(data);
     }
     int main(void) { return steadybench_main(); }

   Cases may be spread over several files. Names that end in an underscore are private. */
#ifndef STEADYBENCH_H
#define STEADYBENCH_H

#include "steadybench/serving.h"
#ifdef __cplusplus
#include "steadybench/checking.hpp"
#endif

/* STEADYBENCH_CASE(name) { ... }, with up to three parameters `(name, value, ...)` after the name.
   Each is a `long long`, and every combination of their values is a case. */
#define STEADYBENCH_CASE(...)                                                                      \
  STEADYBENCH_FIFTH_(__VA_ARGS__, STEADYBENCH_CASE3_, STEADYBENCH_CASE2_, STEADYBENCH_CASE1_,      \
                     STEADYBENCH_CASE0_, ~)(__VA_ARGS__)

/* Times the statement that follows. A case has one such loop, which ends when measuring does. */
#define STEADYBENCH_LOOP                                                                           \
  for (size_t steadybench_left_ = 0;                                                               \
       (steadybench_left_ = steadybench_next_(steadybench_left_)) != 0; steadybench_fence_())      \
  STEADYBENCH_UNROLL_                                                                              \
  for (; steadybench_left_; --steadybench_left_)

/* Implementations side by side, in place of the one loop. They share the set-up and take turns, and
   each is judged against the first.

     STEADYBENCH_VERSUS {
       STEADYBENCH_LOOP_OF(naive) naive(in, out);
       STEADYBENCH_LOOP_OF(tiled) tiled(in, out);
     }
     steadybench_check(out, n);   // of each, from a set-up in which it alone has run

   The block is run again and again, so it should hold only the loops. They must stand in the case's
   own body, not in a function or lambda that it calls. */
#define STEADYBENCH_VERSUS for (steadybench_begin_versus_(); steadybench_repeat_versus_();)
#define STEADYBENCH_LOOP_OF(name)                                                                  \
  for (size_t steadybench_left_ = 0,                                                               \
              steadybench_is_asked_ = steadybench_is_turn_of_(STEADYBENCH_IMPLEMENTATION_(#name)); \
       steadybench_is_asked_ && (steadybench_left_ = steadybench_next_(steadybench_left_)) != 0;   \
       steadybench_fence_())                                                                       \
  STEADYBENCH_UNROLL_                                                                              \
  for (; steadybench_left_; --steadybench_left_)

/* The optimiser must assume that what `data` points to is read and changed here. So it can neither
   drop the work that made a result, nor do the work on an input once for all. */
static inline __attribute__((always_inline)) void steadybench_keep(const void *data) {
  __asm__ volatile("" : : "r"(data) : "memory");
}

/* steadybench_check(value), for a number or text, and steadybench_check(pointer, count), for an
   array in the host's memory, offer a result on which the sides of a comparison must agree. They
   may stand anywhere in a case, and do all that steadybench_keep does. The values are taken from a
   set-up of their own, whose loop makes one pass. */
#ifdef __cplusplus
extern "C++" {
template <class T>
static inline __attribute__((always_inline)) void steadybench_check(const T &value) {
  steadybench_keep(const_cast<const void *>(
      static_cast<const volatile void *>(__builtin_addressof(value))));
  if (steadybench_is_heeded_())
    steadybench::detail::offer(value);
}

template <class T, class Count>
static inline __attribute__((always_inline)) void steadybench_check(const T *data, Count count) {
  steadybench_keep(data);
  if (steadybench_is_heeded_())
    steadybench::detail::offer(data, static_cast<size_t>(count));
}
}
#else
#define steadybench_check(...)                                                                     \
  STEADYBENCH_FIFTH_(__VA_ARGS__, ~, ~, STEADYBENCH_CHECK_MANY_, STEADYBENCH_CHECK_ONE_, ~)        \
  (__VA_ARGS__)
#endif

/* How far the sides' floats may differ in this case, as a share of their norm. */
static inline void steadybench_tolerance(double rtol) {
  if (steadybench_non_finite_(rtol) || rtol < 0)
    steadybench_refuse_("error", "steadybench_tolerance takes a finite number, 0 or more");
  steadybench_state_.rtol = rtol;
  steadybench_state_.has_rtol = 1;
}

static inline double steadybench_amount_(double amount, const char *complaint) {
  if (steadybench_non_finite_(amount) || amount <= 0)
    steadybench_refuse_("error", complaint);
  return amount;
}

/* The work of one pass, of which rates are made: the bytes that it must read and write, its
   floating-point operations, and the items that it deals with. */
static inline void steadybench_bytes(double bytes) {
  steadybench_state_.options.bytes =
      steadybench_amount_(bytes, "steadybench_bytes takes a finite number above 0");
}

static inline void steadybench_flops(double flops) {
  steadybench_state_.options.flops =
      steadybench_amount_(flops, "steadybench_flops takes a finite number above 0");
}

static inline void steadybench_items(double items) {
  steadybench_state_.options.items =
      steadybench_amount_(items, "steadybench_items takes a finite number above 0");
}

/* Has `wait(context)` called after each pass of this case's loop, within its time. A result other
   than 0 fails the case. */
static inline void steadybench_wait(int (*wait)(void *), void *context) {
  steadybench_state_.wait = wait;
  steadybench_state_.wait_context = context;
  steadybench_state_.wait_is_timed = 1;
}

/* The same outside the time, which then is that of submitting the work. */
static inline void steadybench_wait_untimed(int (*wait)(void *), void *context) {
  steadybench_wait(wait, context);
  steadybench_state_.wait_is_timed = 0;
}

/* These record why the case has no value, also after its loop. Return from the case after them. */
static inline void steadybench_fail(const char *reason) { steadybench_refuse_("error", reason); }
static inline void steadybench_skip(const char *reason) { steadybench_refuse_("skip", reason); }

/* Serves the cases to steadybench, or prints their times when the input is a terminal or
   /dev/null. Returns the exit code. */
static inline int steadybench_main(void) { return steadybench_serve_(); }

/* The loop's own cycle would be most of the shortest bodies' time. Clang unrolls unasked. */
#if __GNUC__ >= 8 && !defined(__clang__) && !defined(__NVCC__) && !defined(__NVCOMPILER)
#define STEADYBENCH_UNROLL_ _Pragma("GCC unroll 2")
#else
#define STEADYBENCH_UNROLL_
#endif

/* Or GCC joins the two loops of STEADYBENCH_LOOP into one, which it does not unroll. */
static inline __attribute__((always_inline)) void steadybench_fence_(void) { __asm__ volatile(""); }

#define STEADYBENCH_GUARDED_(call) call
#define STEADYBENCH_FIFTH_(a, b, c, d, fifth, ...) fifth
#define STEADYBENCH_PARAMETER_(name, ...) __attribute__((unused)) long long name
#define STEADYBENCH_AXIS_(name, ...)                                                               \
  {                                                                                                \
    static const long long steadybench_values_[] = {__VA_ARGS__};                                  \
    steadybench_add_axis_(&steadybench_own_, #name, steadybench_values_,                           \
                          sizeof steadybench_values_ / sizeof(long long));                         \
  }
#define STEADYBENCH_DEFINE_(name, parameters, arguments, axes)                                     \
  __attribute__((noinline)) static void steadybench_case_##name parameters;                        \
  static void steadybench_call_##name(__attribute__((unused)) const long long *values) {           \
    STEADYBENCH_GUARDED_(steadybench_case_##name arguments);                                       \
  }                                                                                                \
  __attribute__((constructor, unused)) static void steadybench_declare_##name(void) {              \
    static struct steadybench_sweep_ steadybench_own_;                                             \
    static struct steadybench_seen_ steadybench_own_seen_;                                         \
    axes steadybench_add_sweep_(&steadybench_own_, #name, steadybench_call_##name);                \
    steadybench_add_implementations_(&steadybench_own_, &steadybench_own_seen_,                    \
                                     "steadybench_case_" #name, __FILE__);                         \
  }                                                                                                \
  static void steadybench_case_##name parameters
#define STEADYBENCH_CASE0_(name) STEADYBENCH_DEFINE_(name, (void), (), {})
#define STEADYBENCH_CASE1_(name, a)                                                                \
  STEADYBENCH_DEFINE_(name, (STEADYBENCH_PARAMETER_ a), (values[0]), STEADYBENCH_AXIS_ a)
#define STEADYBENCH_CASE2_(name, a, b)                                                             \
  STEADYBENCH_DEFINE_(name, (STEADYBENCH_PARAMETER_ a, STEADYBENCH_PARAMETER_ b),                  \
                      (values[0], values[1]), STEADYBENCH_AXIS_ a STEADYBENCH_AXIS_ b)
#define STEADYBENCH_CASE3_(name, a, b, c)                                                          \
  STEADYBENCH_DEFINE_(                                                                             \
      name, (STEADYBENCH_PARAMETER_ a, STEADYBENCH_PARAMETER_ b, STEADYBENCH_PARAMETER_ c),        \
      (values[0], values[1], values[2]),                                                           \
      STEADYBENCH_AXIS_ a STEADYBENCH_AXIS_ b STEADYBENCH_AXIS_ c)

#endif
