#include <catch2/benchmark/catch_benchmark.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <vector>

TEST_CASE("vector") {
  const char *wanted = std::getenv("ELEMENTS");
  const std::vector<int> source(wanted ? std::atoi(wanted) : 4096, 1);

  BENCHMARK("copy") { return std::vector<int>(source); };
  BENCHMARK("zero") { return std::vector<int>(source.size()); };
}
