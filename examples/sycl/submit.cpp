// Host time to submit ten empty kernels to a SYCL queue. It speaks steadybench's serve protocol,
// so `ab` can measure two toolchains or adapters in lockstep.
#include <sycl/sycl.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <vector>

namespace {

constexpr int kernels = 10;

struct Case {
  const char *label;
  sycl::queue queue;
  bool times_completion;
};

double microseconds(Case &measured) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  for (int i = 0; i < kernels; ++i)
    measured.queue.single_task([] {});
  const auto submitted = Clock::now();
  measured.queue.wait_and_throw();
  const auto end = measured.times_completion ? Clock::now() : submitted;
  return std::chrono::duration<double, std::micro>(end - start).count();
}

void serve() {
  sycl::queue in_order{sycl::property::queue::in_order{}};
  sycl::queue out_of_order{in_order.get_context(), in_order.get_device()};
  std::vector<Case> cases{{"sycl submit in order", in_order, false},
                          {"sycl submit in order and wait", in_order, true},
                          {"sycl submit out of order", out_of_order, false}};

  const char *before = "[";
  for (const Case &listed : cases) {
    std::cout << before << R"({"label": ")" << listed.label << R"(", "unit": "us"})";
    before = ", ";
  }
  std::cout << "]" << std::endl;

  for (std::size_t index, iterations; std::cin >> index >> iterations;) {
    std::vector<double> times(std::max<std::size_t>(iterations, 1));
    for (double &time : times)
      time = microseconds(cases.at(index));
    const auto middle = times.begin() + times.size() / 2;
    std::nth_element(times.begin(), middle, times.end());
    std::cout << *middle << std::endl;
  }
}

} // namespace

int main() {
  try {
    serve();
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
