// Two costs that a runtime pays on the host: staging a buffer, and allocating an event.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <cstring>
#include <vector>

static void Stage(benchmark::State &state) {
  std::vector<char> from(state.range(0), 1), to(state.range(0));
  for (auto _ : state) {
    std::memcpy(to.data(), from.data(), from.size());
    benchmark::DoNotOptimize(to.data());
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * state.range(0));
}
BENCHMARK(Stage)->Arg(4 << 10)->Arg(256 << 10);

static void AllocateEvent(benchmark::State &state) {
  for (auto _ : state) {
    void *event = std::malloc(128);
    benchmark::DoNotOptimize(event);
    std::free(event);
  }
}
BENCHMARK(AllocateEvent);
