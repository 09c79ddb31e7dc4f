// What overhead.py and peers.py have each tool time. It is built as a program on steadybench's
// header, as one on Google Benchmark (-DGOOGLE), or as a command that takes the size (-DCOMMAND).
#include <cstdlib>
#include <vector>

__attribute__((noinline)) static unsigned mix(const std::vector<unsigned> &data) {
  unsigned state = 1;
  for (const unsigned word : data)
    state = (state ^ word) * 16777619;
  return state;
}

static std::vector<unsigned> words(const char *size) {
  return std::vector<unsigned>(4000 * std::atof(size) + 0.5, 7);
}

#ifdef COMMAND
int main(int, char **arguments) {
  std::vector<unsigned> data = words(arguments[1]);
  for (int round = 0; round < 4000; ++round)
    data[0] = mix(data);
  return data[0] == 0;
}
#else

#ifdef GOOGLE
#include <benchmark/benchmark.h>
#define CASE(name)                                                                                 \
  static void name(benchmark::State &);                                                            \
  BENCHMARK(name);                                                                                 \
  static void name(benchmark::State &state)
#define LOOP for (auto _ : state)
#define KEEP benchmark::DoNotOptimize
BENCHMARK_MAIN();
#else
#include <steadybench.hpp>
#define CASE STEADYBENCH_CASE
#define LOOP STEADYBENCH_LOOP
#define KEEP steadybench::keep
int main() { return steadybench_main(); }
#endif

// With nothing at all in it, the compiler removes either tool's loop.
CASE(empty) {
  int nothing = 0;
  LOOP KEEP(nothing);
}

CASE(short_mix) {
  const std::vector<unsigned> data(200, 7);
  LOOP KEEP(mix(data));
}

CASE(long_mix) {
  const std::vector<unsigned> data(50000, 7);
  LOOP KEEP(mix(data));
}

CASE(sized) {
  const std::vector<unsigned> data = words(std::getenv("SIZE"));
  LOOP KEEP(mix(data));
}
#endif
