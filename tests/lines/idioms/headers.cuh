// Labels, headers and footers, and kernels that print both shared lines and their threads' own.
#pragma once

#include "common.cuh"

__device__ inline void print_once(const char* text) {
  __syncthreads();
  if (threadIdx.x == 0) printf("%s", text);
  __syncthreads();
}

__device__ inline void print_shared_row(int row) {
  __syncthreads();
  printf("%d ", cell(row, thread_index()));
  __syncthreads();
  if (threadIdx.x == 0) printf("\n");
  __syncthreads();
}

__global__ void header_then_shared() {
  print_once("shared memory:\n");
  print_shared_row(0);
}
SCENARIO(header_then_shared) { launch(header_then_shared, 1, 16); }

__global__ void label_then_shared() {
  print_once("values: ");
  print_shared_row(0);
}
SCENARIO(label_then_shared) { launch(label_then_shared, 1, 64); }

__global__ void shared_in_brackets() {
  if (threadIdx.x == 0) printf("x = [ ");
  __syncthreads();
  printf("%d ", threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) printf("] (%d values)\n", blockDim.x);
}
SCENARIO(shared_in_brackets) { launch(shared_in_brackets, 1, 8); }

// Fewer threads take part in each line, and the last is thread 0's alone.
__global__ void reduction_steps() {
  __shared__ int sums[16];
  sums[threadIdx.x] = thread_index();
  for (unsigned stride = 8; stride > 0; stride /= 2) {
    if (threadIdx.x == 0) printf("stride %d:", stride);
    __syncthreads();
    if (threadIdx.x < stride) {
      sums[threadIdx.x] += sums[threadIdx.x + stride];
      printf(" %d", sums[threadIdx.x]);
    }
    __syncthreads();
    if (threadIdx.x == 0) printf("\n");
  }
}
SCENARIO(reduction_steps) { launch(reduction_steps, 1, 16); }

// Each label ends the line before it.
__global__ void newline_in_label() {
  for (int step = 0; step < 3; ++step) {
    if (threadIdx.x == 0) printf("\nrow %d:", step);
    __syncthreads();
    printf(" %d", cell(step, thread_index()));
    __syncthreads();
  }
}
SCENARIO(newline_in_label) { launch(newline_in_label, 1, 8); }

__global__ void table() {
  print_once("  i | square\n----+-------\n");
  printf("%3d | %6d\n", threadIdx.x, threadIdx.x * threadIdx.x);
  print_once("----+-------\n");
}
SCENARIO(table) { launch(table, 1, 64); }

__global__ void header_rows_footer() {
  if (threadIdx.x == 0) {
    printf("column:");
    for (int column = 0; column < 3; ++column) printf(" %d", column);
    printf("\n");
  }
  __syncthreads();
  print_row(thread_index(), 3);
  print_once("end of table\n");
}
SCENARIO(header_rows_footer) { launch(header_rows_footer, 1, 64); }

__global__ void blank_line_between_steps() {
  for (int step = 0; step < 3; ++step) {
    print_row(step * 4 + thread_index(), 3);
    __syncthreads();
    if (threadIdx.x == 0) printf("\n");
    __syncthreads();
  }
}
SCENARIO(blank_line_between_steps) { launch(blank_line_between_steps, 1, 4); }

__global__ void unended_footer() {
  print_row(thread_index(), 3);
  print_once("done");
}
SCENARIO(unended_footer) { launch(unended_footer, 1, 4); }

// Thread 0 has a line open while others report.
__global__ void warnings_during_check() {
  print_once("checking... ");
  if (threadIdx.x % 32 == 5) printf("warning: element %d is NaN\n", threadIdx.x);
  print_once("done\n");
}
SCENARIO(warnings_during_check) { launch(warnings_during_check, 1, 64); }

__global__ void shared_then_own() {
  printf("%d ", threadIdx.x * 10);
  __syncthreads();
  if (threadIdx.x == 0) printf("\n");
  __syncthreads();
  printf("thread %d done\n", threadIdx.x);
}
SCENARIO(shared_then_own) { launch(shared_then_own, 1, 4); }

__global__ void shared_then_rows() {
  print_shared_row(9);
  print_row(thread_index(), 3);
}
SCENARIO(shared_then_rows) { launch(shared_then_rows, 1, 8); }

__global__ void rows_then_shared() {
  print_row(thread_index(), 3);
  print_shared_row(9);
}
SCENARIO(rows_then_shared) { launch(rows_then_shared, 1, 8); }

__global__ void before_and_after() {
  print_once("before: ");
  print_shared_row(0);
  printf("thread %d adds 100\n", threadIdx.x);
  print_once("after: ");
  print_shared_row(1);
}
SCENARIO(before_and_after) { launch(before_and_after, 1, 4); }
