#include <steadybench_cuda.h>
#include <vector>

__global__ void by_ones(const float *in, float *out) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  out[i] = -in[i];
}

__global__ void by_fours(const float4 *in, float4 *out) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float4 four = in[i];
  out[i] = make_float4(-four.x, -four.y, -four.z, -four.w);
}

STEADYBENCH_CASE(negate, (n, 1 << 20, 1 << 23)) {
  std::vector<float> host(n, 1);
  const size_t size = n * sizeof(float);
  float *in, *out;
  cudaMalloc(&in, size);
  cudaMalloc(&out, size);
  cudaMemcpy(in, host.data(), size, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, size); // it may be given the memory of an earlier set-up, with its result

  steadybench::device_clock();
  steadybench::cold_l2();
  steadybench::bytes(2 * size);
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(ones) by_ones<<<n / 256, 256>>>(in, out);
    STEADYBENCH_LOOP_OF(fours) by_fours<<<n / 1024, 256>>>((float4 *)in, (float4 *)out);
  }

  cudaMemcpy(host.data(), out, size, cudaMemcpyDeviceToHost);
  steadybench::check(host);
  cudaFree(in);
  cudaFree(out);
}

int main() { return steadybench_main(); }
