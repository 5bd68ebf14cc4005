// Signs of progress. The pauses stand for work.
#pragma once

#include "common.cuh"

__global__ void dots() {
  if (threadIdx.x == 0) printf("solving");
  for (int step = 0; step < 6; ++step) {
    pause_ms(25);
    if (threadIdx.x == 0) printf(".");
  }
  if (threadIdx.x == 0) printf(" done\n");
}
SCENARIO(dots) { launch(dots, 1, 32); }

__global__ void percentages() {
  for (int percent = 0; percent <= 100; percent += 25) {
    if (global_index() == 0) printf("\rprogress: %3d%%", percent);
    pause_ms(25);
  }
  if (global_index() == 0) printf("\n");
}
SCENARIO(percentages) { launch(percentages, 2, 32); }

__global__ void progress_bar() {
  for (int done = 1; done <= 4; ++done) {
    pause_ms(25);
    printf("[");
    for (int i = 0; i < 4; ++i) printf(i < done ? "#" : " ");
    printf("] %d/4\r", done);
  }
  printf("\n");
}
SCENARIO(progress_bar) { launch(progress_bar, 1, 1); }

// Whichever block finishes next updates the figure, and the last one ends the line.
__global__ void blocks_report_progress(unsigned* finished) {
  pause_ms(20 * (gridDim.x - blockIdx.x));
  const unsigned count = atomicAdd(finished, 1) + 1;
  printf("\r%d of %d blocks", count, gridDim.x);
  if (count == gridDim.x) printf("\n");
}
SCENARIO(blocks_report_progress) {
  launch(blocks_report_progress, 4, 1, device_array<unsigned>(1));
}

__global__ void slow_results() {
  printf("thread %d computing... ", threadIdx.x);
  pause_ms(100);
  printf("%d\n", threadIdx.x * threadIdx.x);
}
SCENARIO(slow_results) { launch(slow_results, 1, 4); }

__global__ void one_dot() {
  if (threadIdx.x == 0) printf(".");
}

SCENARIO(dot_per_block) {
  printf("rendering");
  launch(one_dot, 24, 64);
  synchronize();
  printf(" done\n");
}

SCENARIO(dot_per_launch) {
  for (int step = 0; step < 8; ++step) launch(one_dot, 1, 32);
  synchronize();
  printf("\n");
}

SCENARIO(dot_per_replay) {
  replay(8, [](cudaStream_t stream) { one_dot<<<1, 32, 0, stream>>>(); });
  synchronize();
  printf("\n");
}
