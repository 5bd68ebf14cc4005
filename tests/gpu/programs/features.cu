// Kernels that print while they use what the graft could disturb: registers, stack and externs.
// The host prints a digest of each one's results on stderr.
#include <cooperative_groups.h>

#include <cassert>
#include <string>

#include "runtime.cuh"

constexpr unsigned capacity = 1U << 19;

__device__ unsigned rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Chaotic, so that one wrong bit anywhere changes the result.
__device__ float stir(float value, unsigned salt) {
  return sinf(value * 37.0F + static_cast<float>(salt % 1009));
}

// Two calls from each of two threads, which the driver's printf interleaves.
__device__ void report(const char* name) {
  if (rank() >= 2) return;
  printf("%s %u", name, rank());
  printf(" of %.1f\n", 2.0);
}

// Keeps many values alive across the call.
__device__ __forceinline__ float crowd(const char* name) {
  constexpr unsigned count = 40;
  float values[count];
#pragma unroll
  for (unsigned i = 0; i < count; ++i) values[i] = __sinf(static_cast<float>(rank() % 97 + i));
  report(name);
  float result = 0;
#pragma unroll
  for (unsigned i = 0; i < count; ++i) result = fmaf(result, values[i], values[count - 1 - i]);
  return result;
}

// Two such blocks leave a thread 32 registers. Not every architecture holds two.
#if __CUDA_ARCH__ == 900
constexpr int most_blocks = 2;
#else
constexpr int most_blocks = 1;
#endif
__global__ void __launch_bounds__(1024, most_blocks) tight_bounds(float* results) {
  results[rank()] = crowd("tight_bounds");
}

__global__ void __launch_bounds__(1024) loose_bounds(float* results) {
  results[rank()] = crowd("loose_bounds");
}

__device__ __noinline__ float descend(float value, unsigned depth) {
  if (depth == 0) {
    report("recursion");
    return value;
  }
  const volatile float kept = stir(value, depth);
  return stir(descend(kept, depth - 1), depth) + kept;
}
__global__ void recursion(float* results, unsigned depth) {
  results[rank()] = descend(static_cast<float>(rank()), depth);
}

__global__ void large_frame(float* results) {
  constexpr unsigned count = 3000;
  volatile float values[count];
  for (unsigned i = 0; i < count; ++i) values[i] = stir(0.5F, rank() + i);
  report("large_frame");
  for (const volatile float& value : values) results[rank()] = stir(results[rank()] + value, 0);
}

__global__ void heap(float* results) {
  constexpr unsigned count = 16;
  auto* const values = static_cast<volatile float*>(malloc(count * sizeof(float)));
  for (unsigned i = 0; i < count; ++i) values[i] = stir(0.25F, rank() + i);
  report("heap");
  for (unsigned i = 0; i < count; ++i) results[rank()] = stir(results[rank()] + values[i], i);
  free(const_cast<float*>(values));
}

__global__ void with_assert(float* results) {
  const float before = stir(results[rank()], rank());
  assert(before <= 1);
  report("with_assert");
  results[rank()] = stir(before, 1);
  assert(results[rank()] >= -1);
}

__global__ void cooperative(float* results) {
  const auto grid = cooperative_groups::this_grid();
  results[rank()] = stir(0.75F, rank());
  grid.sync();
  const float opposite = results[cooperative_groups::grid_group::size() - 1 - rank()];
  report("cooperative");
  grid.sync();
  results[rank()] = stir(opposite, rank());
}

#ifdef __CUDACC_RDC__
__global__ void child(float* results) { results[rank()] = crowd("child"); }
__global__ void parent(float* results) {
  report("parent");
  __syncthreads();
  if (rank() == 0) child<<<4, 128>>>(results);
}
#endif

template <class Launch>
void digest(const char* name, Launch launch) {
  auto* const results = device_array<float>(capacity);
  fprintf(stderr, "%s: ", name);
  launch(results);
  MUST(cudaGetLastError());
  std::string bytes(capacity * sizeof(float), '\0');
  MUST(cudaMemcpy(bytes.data(), results, bytes.size(), cudaMemcpyDeviceToHost));
  MUST(bytes.find_first_not_of('\0') == std::string::npos);
  fprintf(stderr, "%zx\n", std::hash<std::string>()(bytes));
  MUST(cudaFree(results));
}

// The grid fills the GPU, so the digest also covers the kernel's occupancy.
void launch_cooperative(float* results) {
  constexpr int threads = 128;
  int per_processor = 0;
  int processors = 0;
  MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, cooperative, threads, 0));
  MUST(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  fprintf(stderr, "%d blocks a processor, ", per_processor);
  void* arguments[] = {static_cast<void*>(&results)};
  MUST(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(cooperative),
                                   dim3(per_processor * processors), dim3(threads), arguments));
}

int main() {
  digest("tight_bounds", [](float* results) { tight_bounds<<<300, 1024>>>(results); });
  digest("loose_bounds", [](float* results) { loose_bounds<<<300, 1024>>>(results); });
  digest("recursion", [](float* results) { recursion<<<8, 128>>>(results, 4); });
  digest("heap", [](float* results) { heap<<<8, 128>>>(results); });
  digest("with_assert", [](float* results) { with_assert<<<8, 128>>>(results); });
  digest("cooperative", launch_cooperative);
  digest("large_frame", [](float* results) { large_frame<<<8, 128>>>(results); });
  MUST(cudaDeviceSetLimit(cudaLimitStackSize, 12 << 10));
  digest("deep_recursion", [](float* results) { recursion<<<8, 128>>>(results, 60); });
#ifdef __CUDACC_RDC__
  MUST(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 10));
  digest("dynamic_parallelism", [](float* results) { parent<<<1, 32>>>(results); });
#endif
}
