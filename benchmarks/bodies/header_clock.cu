// What header_clock.py times. Each case has a second implementation with 2.2% more work.
#include <steadybench_cuda.h>

constexpr int BLOCKS = 1056, THREADS = 256;  // all at once on the 132 multiprocessors of an H100
constexpr int ROUNDS_OF_12_US = 45;          // 46 are 2.2% more

// The outer loop is not unrolled, so that each round costs the same.
template <int STEPS> __global__ void halve_and_add(float *out, int rounds) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int step = 0; step < STEPS; ++step)
      value = fmaf(value, 0.5f, 1.f);
  out[blockIdx.x * THREADS + threadIdx.x] = value;
}

__global__ void negate(float *data) { data[blockIdx.x * THREADS + threadIdx.x] *= -1; }

struct Floats {
  explicit Floats(size_t count = BLOCKS * THREADS) { cudaMalloc(&data, count * sizeof(float)); }
  ~Floats() { cudaFree(data); }
  float *data;
};

struct Stream {
  Stream() { cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking); }
  ~Stream() { cudaStreamDestroy(handle); }
  cudaStream_t handle;
};

static int more(long long work) { return int(work * 1.022 + 0.5); }

static void choose_clock(bool on_device, cudaStream_t stream = nullptr) {
  on_device ? steadybench::device_clock(stream) : steadybench::host_clock();
}

static void launch(Floats &out, int rounds, int kernels = 1, cudaStream_t stream = nullptr) {
  for (int kernel = 0; kernel < kernels; ++kernel)
    halve_and_add<25><<<BLOCKS, THREADS, 0, stream>>>(out.data, rounds);
}

// About 2 us.
STEADYBENCH_CASE(short_kernel, (on_device, 0, 1)) {
  Floats out;
  choose_clock(on_device);
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(base) halve_and_add<1><<<BLOCKS / 4, THREADS>>>(out.data, 45);
    STEADYBENCH_LOOP_OF(more) halve_and_add<1><<<BLOCKS / 4, THREADS>>>(out.data, more(45));
  }
}

// About 12, 50 and 500 us on an H100.
STEADYBENCH_CASE(kernel, (rounds, ROUNDS_OF_12_US, 225, 2115), (on_device, 0, 1)) {
  Floats out;
  choose_clock(on_device);
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(base) launch(out, rounds);
    STEADYBENCH_LOOP_OF(more) launch(out, more(rounds));
  }
}

STEADYBENCH_CASE(three_kernels, (on_device, 0, 1)) {
  Floats out;
  choose_clock(on_device);
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(base) launch(out, ROUNDS_OF_12_US, 3);
    STEADYBENCH_LOOP_OF(more) launch(out, more(ROUNDS_OF_12_US), 3);
  }
}

// `named`: the clock is told of the stream.
STEADYBENCH_CASE(own_stream, (named, 1, 0), (on_device, 0, 1)) {
  Floats out;
  Stream stream;
  choose_clock(on_device, named ? stream.handle : nullptr);
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(base) launch(out, ROUNDS_OF_12_US, 1, stream.handle);
    STEADYBENCH_LOOP_OF(more) launch(out, more(ROUNDS_OF_12_US), 1, stream.handle);
  }
}

// Libraries bring streams of their own, and the clock has to join them all.
STEADYBENCH_CASE(beside_32_streams, (on_device, 0, 1)) {
  Floats out;
  Stream streams[32];
  for (Stream &stream : streams)
    launch(out, 1, 1, stream.handle);
  choose_clock(on_device);
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(base) launch(out, ROUNDS_OF_12_US);
    STEADYBENCH_LOOP_OF(more) launch(out, more(ROUNDS_OF_12_US));
  }
}

// 16 MiB, which fit in the L2 cache.
STEADYBENCH_CASE(memory, (cold, 0, 1), (on_device, 0, 1)) {
  const int blocks = 1 << 14;
  Floats floats(more(blocks) * THREADS);
  choose_clock(on_device);
  if (cold)
    steadybench::cold_l2();
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(base) negate<<<blocks, THREADS>>>(floats.data);
    STEADYBENCH_LOOP_OF(more) negate<<<more(blocks), THREADS>>>(floats.data);
  }
}

int main() { return steadybench_main(); }
