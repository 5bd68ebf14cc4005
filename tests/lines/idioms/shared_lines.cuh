// Several threads build each line on purpose.
#pragma once

#include "common.cuh"

__global__ void shared_row(int ender) {
  printf("%d ", threadIdx.x);
  __syncthreads();
  if (thread_index() == ender) printf("\n");
}
SCENARIO(shared_row_warp) { launch(shared_row, 1, 32, 0); }
SCENARIO(shared_row_block) { launch(shared_row, 1, 128, 0); }
SCENARIO(shared_row_last_ends) { launch(shared_row, 1, 16, 15); }

__global__ void print_indices() { printf("%d ", global_index()); }
SCENARIO(shared_row_unended) { launch(print_indices, 1, 16); }

__global__ void last_lane_format() {
  printf(threadIdx.x + 1 < blockDim.x ? "%d, " : "%d\n", threadIdx.x);
}
SCENARIO(last_lane_format) { launch(last_lane_format, 1, 16); }

__global__ void last_column_separator() {
  const int value = cell(static_cast<int>(threadIdx.y), thread_index());
  printf("%5d%s", value, threadIdx.x + 1 == blockDim.x ? "\n" : "");
}
SCENARIO(last_column_separator) { launch(last_column_separator, 1, dim3(8, 4)); }

__global__ void first_column_newline() {
  printf("%c%d", threadIdx.x % 4 == 0 ? '\n' : ' ', threadIdx.x);
}
SCENARIO(first_column_newline) { launch(first_column_newline, 1, 16); }

__global__ void strided_shared_row(int count) {
  for (int i = thread_index(); i < count; i += block_size()) printf("%d ", i);
  __syncthreads();
  if (threadIdx.x == 0) printf("\n");
}
SCENARIO(strided_shared_row) { launch(strided_shared_row, 1, 8, 21); }

// The thread that ends the line has no value in it.
__global__ void matches_only() {
  if (threadIdx.x % 7 == 3) printf("%d ", threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) printf("\n");
}
SCENARIO(matches_only) { launch(matches_only, 1, 64); }

__global__ void rows_by_syncwarp() {
  for (int row = 0; row < 4; ++row) {
    printf("%5d", cell(row, thread_index()));
    __syncwarp();
    if (threadIdx.x == 0) printf("\n");
    __syncwarp();
  }
}
SCENARIO(rows_by_syncwarp) { launch(rows_by_syncwarp, 1, 32); }

__global__ void rows_of_2d_block() {
  for (unsigned row = 0; row < blockDim.y; ++row) {
    if (threadIdx.y == row) printf("%5d", cell(static_cast<int>(row), thread_index()));
    __syncthreads();
    if (threadIdx.x == 0 && threadIdx.y == 0) printf("\n");
    __syncthreads();
  }
}
SCENARIO(rows_of_2d_block) { launch(rows_of_2d_block, 1, dim3(8, 8)); }

__global__ void elements_in_turn() {
  for (unsigned turn = 0; turn < blockDim.x * blockDim.y; ++turn) {
    if (turn == threadIdx.y * blockDim.x + threadIdx.x) {
      printf("%5d", cell(static_cast<int>(threadIdx.y), thread_index()));
      if (threadIdx.x + 1 == blockDim.x) printf("\n");
    }
    __syncthreads();
  }
}
SCENARIO(elements_in_turn) { launch(elements_in_turn, 1, dim3(6, 6)); }

__global__ void warps_in_turn() {
  const int lane = thread_index() % 32;
  for (int warp = 0; warp < block_size() / 32; ++warp) {
    if (warp == thread_index() / 32) {
      if (lane == 0) printf("row %d:", warp);
      __syncwarp();
      printf(" %d", cell(warp, lane));
      __syncwarp();
      if (lane == 31) printf("\n");
    }
    __syncthreads();
  }
}
SCENARIO(warps_in_turn) { launch(warps_in_turn, 1, 96); }

__global__ void taking_turns() {
  for (unsigned row = 0; row < 4; ++row) {
    printf("%d ", row * 10 + threadIdx.x);
    __syncthreads();
    if (threadIdx.x == row) printf("\n");
    __syncthreads();
  }
}
SCENARIO(taking_turns) { launch(taking_turns, 1, 4); }

// A lock keeps the other blocks out while one prints its row.
__global__ void blocks_under_lock(int* lock) {
  if (threadIdx.x == 0) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
  }
  __syncthreads();
  printf("%5d", cell(block_index(), thread_index()));
  __syncthreads();
  if (threadIdx.x == 0) {
    printf("\n");
    __threadfence();
    atomicExch(lock, 0);
  }
}
SCENARIO(blocks_under_lock) { launch(blocks_under_lock, 4, 8, device_array<int>(1)); }

__global__ void across_blocks() {
  for (unsigned block = 0; block < gridDim.x; ++block) {
    if (block == blockIdx.x) printf("%d ", block * 10);
    cooperative_groups::this_grid().sync();
  }
  if (blockIdx.x == 0) printf("\n");
}
SCENARIO(across_blocks) {
  note("launch");
  MUST(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(across_blocks), 4, 1, nullptr));
}
