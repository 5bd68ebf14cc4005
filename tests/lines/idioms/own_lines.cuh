// Each line is the work of one thread.
#pragma once

#include "common.cuh"

__global__ void hello() { printf("Hello from block %d, thread %d\n", blockIdx.x, threadIdx.x); }
SCENARIO(hello) { launch(hello, 4, 8); }

__global__ void paragraphs() {
  const int i = thread_index();
  printf("particle %d\n  x = %.2f\n  v = %.2f\n", i, i * 0.5, i * 0.25);
}
SCENARIO(paragraphs) { launch(paragraphs, 1, 4); }

__global__ void own_rows() { print_row(global_index(), 4); }
SCENARIO(rows_one_warp) { launch(own_rows, 1, 32); }
SCENARIO(rows_many_warps) { launch(own_rows, 1, 128); }
SCENARIO(rows_many_blocks) { launch(own_rows, 16, 4); }

__global__ void bare_rows() {
  for (int column = 0; column < 5; ++column) printf("%d ", cell(thread_index(), column));
  printf("\n");
}
SCENARIO(bare_rows) { launch(bare_rows, 1, 4); }

// As of a sparse matrix. Some rows are empty.
__global__ void ragged_rows() { print_row(thread_index(), (thread_index() * 3 + 2) % 5); }
SCENARIO(ragged_rows) { launch(ragged_rows, 1, 12); }

__global__ void triangle() {
  for (int i = 0; i <= thread_index(); ++i) printf("* ");
  printf("\n");
}
SCENARIO(triangle) { launch(triangle, 1, 6); }

__global__ void grid_stride_rows(int rows) {
  const int stride = static_cast<int>(gridDim.x) * block_size();
  for (int row = global_index(); row < rows; row += stride) print_row(row, 3);
}
SCENARIO(grid_stride_rows) { launch(grid_stride_rows, 2, 4, 22); }

__global__ void ternary_format(int columns) {
  for (int i = 0; i < columns; ++i)
    printf(i + 1 < columns ? "%d, " : "%d\n", cell(thread_index(), i));
}
SCENARIO(ternary_format) { launch(ternary_format, 1, 8, 4); }

__global__ void ternary_separator() {
  const int columns = 2 + thread_index() % 3;
  for (int i = 0; i < columns; ++i)
    printf("%d%c", cell(thread_index(), i), i + 1 < columns ? '\t' : '\n');
}
SCENARIO(ternary_separator) { launch(ternary_separator, 1, 8); }

__global__ void bracketed_lists() {
  printf("[");
  for (int i = 0; i < 3; ++i) {
    if (i > 0) printf(", ");
    printf("%d", cell(global_index(), i));
  }
  printf("]\n");
}
SCENARIO(bracketed_lists) { launch(bracketed_lists, 2, 8); }

__global__ void leading_newline() {
  printf("\nthread %d:", threadIdx.x);
  for (int i = 0; i < 3; ++i) printf(" %d", cell(thread_index(), i));
}
SCENARIO(leading_newline) { launch(leading_newline, 1, 8); }
SCENARIO(leading_newline_warps) {
  launch(leading_newline, 1, 64);
  synchronize();
  printf("\n");
}

__global__ void optional_suffix() {
  printf("c[%d] = %d", threadIdx.x, threadIdx.x * 2);
  if (threadIdx.x % 3 == 1) printf("  <-- mismatch");
  printf("\n");
}
SCENARIO(optional_suffix) { launch(optional_suffix, 1, 8); }

// One branch ends its line with a bare newline, the other with words.
__global__ void branch_endings() {
  printf("item %d", threadIdx.x);
  if (threadIdx.x == 0) {
    printf("\n");
  } else {
    printf(" follows item %d\n", threadIdx.x - 1);
  }
}
SCENARIO(branch_endings) { launch(branch_endings, 1, 6); }

__global__ void bits() {
  for (int bit = 7; bit >= 0; --bit) printf("%d", (threadIdx.x * 37 >> bit) & 1);
  printf("\n");
}
SCENARIO(bits) { launch(bits, 1, 6); }

__global__ void result_after_barrier() {
  __shared__ int inputs[64];
  inputs[threadIdx.x] = thread_index() * 2;
  printf("thread %d wrote %d, ", threadIdx.x, inputs[threadIdx.x]);
  __syncthreads();
  printf("read %d\n", inputs[63 - threadIdx.x]);
}
SCENARIO(result_after_barrier) { launch(result_after_barrier, 1, 64); }

__global__ void own_rows_in_turn() {
  for (int turn = 0; turn < block_size(); ++turn) {
    if (turn == thread_index()) print_row(turn, 3);
    __syncthreads();
  }
}
SCENARIO(own_rows_in_turn) { launch(own_rows_in_turn, 1, 40); }

// Lane 0 gathers its warp's registers and prints them.
__global__ void warp_leaders() {
  const int warp = thread_index() / 32;
  const int lane = thread_index() % 32;
  if (lane == 0) printf("row %d:", warp);
  for (int source = 0; source < 32; ++source) {
    const int value = __shfl_sync(~0U, cell(warp, lane), source);
    if (lane == 0) printf(" %d", value);
  }
  if (lane == 0) printf("\n");
}
SCENARIO(warp_leaders) { launch(warp_leaders, 1, 128); }

__device__ inline void print_matrix(int first_row, int rows, int columns) {
  for (int row = first_row; row < first_row + rows; ++row) {
    for (int column = 0; column < columns; ++column) printf("%5d", cell(row, column));
    printf("\n");
  }
}

__global__ void matrix_among_lines() {
  if (threadIdx.x == 0) {
    print_matrix(0, 6, 6);
  } else if (threadIdx.x % 32 == 0) {
    for (int step = 0; step < 8; ++step) printf("warp %d at step %d\n", threadIdx.x / 32, step);
  }
}
SCENARIO(matrix_among_lines) { launch(matrix_among_lines, 1, 128); }

__global__ void tile_per_block() {
  if (threadIdx.x != 0) return;
  printf("tile %d:\n", blockIdx.x);
  print_matrix(block_index() * 3, 3, 4);
}
SCENARIO(tile_per_block) { launch(tile_per_block, 4, 32); }

// Template libraries print a layout one token at a time.
__device__ inline void print_pair(int first, int second) {
  printf("(");
  printf("_%d", first);
  printf(",");
  printf("_%d", second);
  printf(")");
}
__global__ void layout_tokens() {
  if (global_index() != 0) return;
  printf("tile: ");
  print_pair(3, 4);
  printf(":");
  print_pair(4, 1);
  printf("\n");
  print_matrix(0, 3, 4);
}
SCENARIO(layout_tokens) { launch(layout_tokens, 2, 64); }

// A tensor with the middle of each row left out. Calls end one line and begin the next.
__global__ void abridged_tensor(int columns) {
  printf("[\n  [");
  for (int row = 0; row < 2; ++row) {
    for (int column = 0; column < columns; ++column) {
      if (column == 2) {
        printf("..., ");
        column = columns - 2;
      }
      printf("%.1f%s", cell(row, column) * 0.5, column + 1 < columns ? ", " : "");
    }
    printf(row == 0 ? "],\n  [" : "]\n]\n");
  }
}
SCENARIO(abridged_tensor) { launch(abridged_tensor, 1, 1, 64); }
