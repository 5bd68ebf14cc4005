// Lines that involve the host, several launches, graphs or streams.
#pragma once

#include "common.cuh"

__global__ void begin_line() { printf("residuals:"); }
__global__ void add_value(int value) { printf(" %d", value); }
__global__ void end_line() { printf("\n"); }
__global__ void shared_values(int row) { printf("%d ", cell(row, global_index())); }
__global__ void rows_from(int first) { print_row(first + thread_index(), 3); }

SCENARIO(line_over_launches) {
  launch(begin_line, 1, 1);
  for (int value = 64; value > 0; value /= 4) launch(add_value, 1, 1, value);
  launch(end_line, 1, 1);
}

SCENARIO(newline_kernel) {
  for (int row = 0; row < 3; ++row) {
    launch(shared_values, 1, 8, row);
    launch(end_line, 1, 1);
  }
}

SCENARIO(rows_over_launches) {
  for (int first = 0; first < 12; first += 4) launch(rows_from, 1, 4, first);
}

__global__ void print_sum() { printf("%d\n", 42); }
SCENARIO(host_begins_line) {
  printf("sum on the device: ");
  launch(print_sum, 1, 1);
}

SCENARIO(host_ends_line) {
  launch(shared_values, 4, 8, 0);
  synchronize();
  printf("\n");
}

SCENARIO(host_frames_rows) {
  for (int row = 0; row < 3; ++row) {
    printf("row %d: [ ", row);
    launch(shared_values, 1, 4, row);
    synchronize();
    printf("]\n");
  }
}

SCENARIO(host_header_and_footer) {
  printf("matrix A:\n");
  launch(rows_from, 1, 8, 0);
  synchronize();
  printf("8 rows\n");
}

__global__ void heading() { printf("== step ==\nvalues: "); }
__global__ void values() { printf("1 2 3\n"); }
SCENARIO(graph_replay) {
  replay(3, [](cudaStream_t stream) {
    heading<<<1, 1, 0, stream>>>();
    values<<<1, 1, 0, stream>>>();
  });
}

SCENARIO(graph_own_rows) {
  replay(3, [](cudaStream_t stream) { rows_from<<<1, 4, 0, stream>>>(0); });
}

SCENARIO(graph_shared_row) {
  replay(3, [](cudaStream_t stream) {
    shared_values<<<1, 8, 0, stream>>>(0);
    end_line<<<1, 1, 0, stream>>>();
  });
}

// The pauses stand for work, and make the two streams overlap.
__global__ void slow_rows(int first) {
  for (int step = 0; step < 3; ++step) {
    const int row = first + step * block_size() + thread_index();
    printf("row %d:", row);
    for (int column = 0; column < 3; ++column) {
      pause_ms(1);
      printf(" %d", cell(row, column));
    }
    printf("\n");
  }
}
void slow_rows_on_two_streams(int threads) {
  const cudaStream_t streams[] = {new_stream(), new_stream()};
  launch_on(streams[0], slow_rows, 1, threads, 0);
  launch_on(streams[1], slow_rows, 1, threads, 50);
}
SCENARIO(two_streams_one_thread) { slow_rows_on_two_streams(1); }
SCENARIO(two_streams_rows) { slow_rows_on_two_streams(4); }

SCENARIO(line_over_two_streams) {
  const auto first = new_stream();
  const auto second = new_stream();
  cudaEvent_t printed = nullptr;
  MUST(cudaEventCreate(&printed));
  launch_on(first, shared_values, 1, 4, 0);
  MUST(cudaEventRecord(printed, first));
  MUST(cudaStreamWaitEvent(second, printed));
  launch_on(second, shared_values, 1, 4, 1);
  launch_on(second, end_line, 1, 1);
}
