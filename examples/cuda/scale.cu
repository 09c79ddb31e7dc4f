// A kernel's time until it is done, and the host's time to launch kernels.
#include <steadybench.hpp>

__global__ void scale(float *data, long long n) {
  const long long i = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    data[i] *= 2;
}

// A launch that was refused shows only in cudaGetLastError.
static cudaError_t finish() {
  const cudaError_t launched = cudaGetLastError();
  return launched ? launched : cudaDeviceSynchronize();
}

STEADYBENCH_CASE(scale, (n, 1 << 10, 1 << 24)) {
  float *data;
  if (const cudaError_t error = cudaMalloc(&data, n * sizeof(float)))
    return steadybench_fail(cudaGetErrorString(error));
  steadybench::wait(finish);
  STEADYBENCH_LOOP scale<<<(n + 255) / 256, 256>>>(data, n);
  cudaFree(data);
}

STEADYBENCH_CASE(launch, (kernels, 1, 10)) {
  steadybench::wait_untimed(finish);
  STEADYBENCH_LOOP {
    for (int i = 0; i < kernels; ++i)
      scale<<<1, 1>>>(nullptr, 0);
  }
}

int main() { return steadybench_main(); }
