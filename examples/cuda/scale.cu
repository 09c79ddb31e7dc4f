#include <steadybench.hpp>

__device__ float data[1 << 24];
__global__ void scale() { data[blockIdx.x * 256 + threadIdx.x] *= 2; }

STEADYBENCH_CASE(scale, (n, 1 << 10, 1 << 24)) {
  // A launch that was refused shows only in cudaGetLastError.
  steadybench::wait([] { cudaDeviceSynchronize(); return cudaGetLastError(); });
  STEADYBENCH_LOOP scale<<<n / 256, 256>>>();
}

int main() { return steadybench_main(); }
