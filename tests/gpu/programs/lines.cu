// Lines at the limits: of volume, of time, and of what is known about launches.
#include <sys/resource.h>

#include <chrono>
#include <iostream>
#include <thread>

#include "runtime.cuh"

namespace {

// With `parts`, the lanes of a warp begin their lines that many at a time.
__global__ void row_each(int length, unsigned parts) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned part = 0; part < parts; ++part) {
    if (index % parts == part) printf("%u ", index);
    __syncwarp();
  }
  for (int at = 1; at < length; ++at) printf("%u ", index);
  printf("\n");
}

__global__ void pause_in_line(int ticks) {
  if (threadIdx.x == 0) printf("begun");
  __syncthreads();
  if (threadIdx.x == 0) {
    pause_ms(100 * ticks);
    printf(" and ended\n");
  }
  for (int tick = 0; threadIdx.x == 32 && tick < ticks; ++tick) {
    printf("tick %d\n", tick);
    pause_ms(100);
  }
}

__global__ void chatter(int lines) {
  for (int line = 0; line < lines; ++line) {
    printf("device\n");
    pause_ms(1);
  }
}

__global__ void slow_row(char name) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  for (int at = 0; at < 5; ++at) {
    printf("%c", name);
    pause_ms(1);
  }
  printf("\n");
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void launch_early(cudaStream_t stream, char name) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 1, 0, stream, &early, 1};
  MUST(cudaLaunchKernelEx(&config, slow_row, name));
}

}  // namespace

// rows BLOCKS LENGTH PARTS: each thread's line is its number, LENGTH times.
SCENARIO(rows) {
  row_each<<<scenario::number(0), 1024>>>(static_cast<int>(scenario::number(1)),
                                          scenario::number(2));
  MUST(cudaDeviceSynchronize());
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  fprintf(stderr, "%ld\n", used.ru_maxrss / 1024);
}

// count_rows LENGTH: how many different whole rows stdin has, and how many lines.
SCENARIO(count_rows) {
  std::ios::sync_with_stdio(false);
  std::map<std::string, int> whole;
  size_t lines = 0;
  for (std::string line; std::getline(std::cin, line); ++lines) {
    const size_t width = line.find(' ') + 1;
    if (width != 0 && line.size() == width * scenario::number(0) &&
        line.compare(width, std::string::npos, line, 0, line.size() - width) == 0)
      ++whole[line.substr(0, width)];
  }
  printf("%zu %zu\n", whole.size(), lines);
}

SCENARIO(paused) {
  pause_in_line<<<1, 64>>>(static_cast<int>(scenario::number(0)));
  MUST(cudaDeviceSynchronize());
}

SCENARIO(host_builds_lines) {
  constexpr int lines = 300;
  chatter<<<1, 1>>>(lines);
  for (int line = 0; line < lines; ++line) {
    printf("host begins");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    printf(" and ends\n");
  }
  MUST(cudaDeviceSynchronize());
}

// overlapping early|early_graph|forked_graph: kernels on one stream, or in one graph, run at once.
SCENARIO(overlapping) {
  const std::string& how = scenario::arguments().at(0);
  const cudaStream_t stream = new_stream();
  const cudaStream_t branch = new_stream();
  cudaEvent_t event = nullptr;
  MUST(cudaEventCreate(&event));
  if (how != "early") MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  if (how == "forked_graph") {
    MUST(cudaEventRecord(event, stream));
    MUST(cudaStreamWaitEvent(branch, event));
    slow_row<<<1, 1, 0, stream>>>('a');
    slow_row<<<1, 1, 0, branch>>>('b');
    MUST(cudaEventRecord(event, branch));
    MUST(cudaStreamWaitEvent(stream, event));
  } else {
    slow_row<<<1, 1, 0, stream>>>('a');
    launch_early(stream, 'b');
  }
  if (how != "early") {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&runnable, graph, 0));
    MUST(cudaGraphLaunch(runnable, stream));
  }
  MUST(cudaDeviceSynchronize());
}

int main(int count, char** words) { return scenario::run(count, words); }
