// Benchmark cases in C++11 or later. The macros and steadybench_main are those of steadybench.h.
//
//   STEADYBENCH_CASE(sum, (n, 1000, 100000)) {   // a case for each value
//     std::vector<float> data(n, 1);             // set-up, not timed
//     STEADYBENCH_LOOP steadybench::check(std::accumulate(data.begin(), data.end(), 0.f));
//   }
//   int main() { return steadybench_main(); }
//
// An exception is the failure of its case.
#ifndef STEADYBENCH_HPP
#define STEADYBENCH_HPP

#include "steadybench.h"

#include <exception>
#include <functional>
#include <memory>
#include <type_traits>

namespace steadybench {
namespace detail {

inline std::function<int()> &waiter() {
  static std::function<int()> held;
  return held;
}

inline int call_waiter(void *) { return waiter()(); }

template <class Wait> int status(Wait &wait, std::true_type /* returns void */) {
  wait();
  return 0;
}

template <class Wait> int status(Wait &wait, std::false_type) { return static_cast<int>(wait()); }

template <class Wait> void hold(Wait wait) {
  waiter() = [wait]() mutable { return status(wait, std::is_void<decltype(wait())>()); };
}

template <class Call> static void guarded(Call call) {
#ifdef __cpp_exceptions
  try {
    call();
  } catch (const std::exception &error) {
    steadybench_fail(error.what());
  } catch (...) {
    steadybench_fail("it threw something that is not a std::exception");
  }
#else
  call();
#endif
  waiter() = nullptr; // what it holds must not outlive the device's runtime
}

} // namespace detail

// The optimiser must assume that `value` is read and changed here. Give it each result, and each
// input that the compiler could otherwise know.
template <class T> static inline __attribute__((always_inline)) void keep(const T &value) {
  steadybench_keep(std::addressof(value));
}

// Keeps `value`, and offers it as a result on which the sides of a comparison must agree: a number,
// text, or a container of those. See steadybench_check.
template <class T> static inline __attribute__((always_inline)) void check(const T &value) {
  steadybench_check(value);
}

template <class T, class Count>
static inline __attribute__((always_inline)) void check(const T *data, Count count) {
  steadybench_check(data, count);
}

static inline void tolerance(double rtol) { steadybench_tolerance(rtol); }

// The work of one pass, of which rates are made.
template <class Number> static void bytes(Number n) { steadybench_bytes(static_cast<double>(n)); }
template <class Number> static void flops(Number n) { steadybench_flops(static_cast<double>(n)); }
template <class Number> static void items(Number n) { steadybench_items(static_cast<double>(n)); }

// Has `for_device()` called after each pass of this case's loop, within its time. It returns
// nothing, or a status that fails the case unless it is 0.
template <class Wait> static void wait(Wait for_device) {
  detail::hold(for_device);
  steadybench_wait(detail::call_waiter, nullptr);
}

// The same outside the time, which then is that of submitting the work.
template <class Wait> static void wait_untimed(Wait for_device) {
  detail::hold(for_device);
  steadybench_wait_untimed(detail::call_waiter, nullptr);
}

} // namespace steadybench

#undef STEADYBENCH_GUARDED_
#define STEADYBENCH_GUARDED_(call) ::steadybench::detail::guarded([&] { call; })

#endif
