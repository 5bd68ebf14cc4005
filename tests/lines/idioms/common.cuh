// What the idioms share. The host launches and waits through these, so that a recording shows it.
#pragma once

#include <cooperative_groups.h>

#include "../../gpu/programs/runtime.cuh"

#ifdef RECORD
#include "recording.cuh"
using recording::note;
#else
inline void note(const char* /*event*/, const void* /*stream*/ = nullptr) {}
#endif

// The data that the kernels print. Each value tells where it belongs.
__device__ inline int cell(int row, int column) { return 100 * row + column; }

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int block_index() { return static_cast<int>(blockIdx.x); }
__device__ inline int block_size() { return static_cast<int>(blockDim.x); }
__device__ inline int global_index() { return block_index() * block_size() + thread_index(); }

__device__ inline void print_row(int row, int columns) {
  printf("row %d:", row);
  for (int column = 0; column < columns; ++column) printf(" %d", cell(row, column));
  printf("\n");
}

template <class... Arguments>
void launch_on(cudaStream_t stream, void (*kernel)(Arguments...), dim3 grid, dim3 block,
               Arguments... arguments) {
  note("launch", stream);
  kernel<<<grid, block, 0, stream>>>(arguments...);
  MUST(cudaGetLastError());
}

template <class... Arguments>
void launch(void (*kernel)(Arguments...), dim3 grid, dim3 block, Arguments... arguments) {
  launch_on(nullptr, kernel, grid, block, arguments...);
}

inline void synchronize() {
  MUST(cudaDeviceSynchronize());
  note("wait");
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// Captures what `work` puts on a stream as a graph, and launches that graph several times.
template <class Work>
void replay(int times, Work work) {
  const auto stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work(stream);
  MUST(cudaStreamEndCapture(stream, &graph));
  MUST(cudaGraphInstantiate(&runnable, graph, 0));
  for (int i = 0; i < times; ++i) {
    note("launch", stream);
    MUST(cudaGraphLaunch(runnable, stream));
  }
}
