// An ordinary CUDA program: four threads each build a line from several calls.
#include <cstdio>

__global__ void report() {
  printf("thread %u:", threadIdx.x);
  for (unsigned i = 0; i < 3; ++i) printf(" %u", 10 * threadIdx.x + i);
  printf("\n");
}

int main() {
  report<<<1, 4>>>();
  const cudaError_t status = cudaDeviceSynchronize();
  if (status != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(status));
  return status == cudaSuccess ? 0 : 1;
}
