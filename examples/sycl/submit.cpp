// Host time to submit ten empty kernels to a SYCL queue.
#include <steadybench.hpp>
#include <sycl/sycl.hpp>

static void submit_kernels(sycl::queue &queue) {
  for (int i = 0; i < 10; ++i)
    queue.single_task([] {});
}

STEADYBENCH_CASE(submit_in_order) {
  sycl::queue queue{sycl::property::queue::in_order{}};
  steadybench::wait_untimed([&] { queue.wait_and_throw(); });
  STEADYBENCH_LOOP submit_kernels(queue);
}

STEADYBENCH_CASE(submit_in_order_and_wait) {
  sycl::queue queue{sycl::property::queue::in_order{}};
  steadybench::wait([&] { queue.wait_and_throw(); });
  STEADYBENCH_LOOP submit_kernels(queue);
}

STEADYBENCH_CASE(submit_out_of_order) {
  sycl::queue queue;
  steadybench::wait_untimed([&] { queue.wait_and_throw(); });
  STEADYBENCH_LOOP submit_kernels(queue);
}

int main() { return steadybench_main(); }
