import cupy

SOURCE = r"""
extern "C" __global__ void show(const float* values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  printf("thread %d", i);
  printf(" has %.1f\n", values[i]);
}
"""

values = 2 * cupy.arange(1 << 20, dtype=cupy.float32)
cupy.RawKernel(SOURCE, "show")((4096,), (256,), (values,))
cupy.cuda.Device().synchronize()
print("done", flush=True)
