// When text is delivered: streams, events, graphs, threads and the end of a context.
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>

#include "runtime.cuh"

using scenario::mark;

namespace {

// Two threads share a line and leave it open, so only a proof that the kernel is over releases it.
__global__ void open_row(unsigned delay_ms) {
  pause_ms(delay_ms);
  printf("%d ", threadIdx.x);
}
__global__ void slow_lines() {
  printf("T%d:", threadIdx.x);
  pause_ms(1000);
  printf(" end\n");
}
__global__ void line(int value) {
  printf("line");
  printf(" %d\n", value);
}
__global__ void newline() { printf("\n"); }
__global__ void endless() {
  for (;;) printf("more\n");
}

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  MUST(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

cudaEvent_t recorded_event(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  MUST(cudaEventCreate(&event));
  MUST(cudaEventRecord(event, stream));
  return event;
}

// Loading a kernel waits for running ones, so tests of overlap load theirs first.
void load_kernels() {
  cudaFuncAttributes attributes{};
  MUST(cudaFuncGetAttributes(&attributes, open_row));
  MUST(cudaFuncGetAttributes(&attributes, slow_lines));
  MUST(cudaFuncGetAttributes(&attributes, line));
}

template <class Query>
cudaError_t poll(Query query) {
  cudaError_t status = query();
  while (status == cudaErrorNotReady) status = query();
  return status;
}

}  // namespace

SCENARIO(wait) {
  int* const memory = device_array<int>(1);
  int* pinned = nullptr;
  MUST(cudaMallocHost(&pinned, sizeof(int)));
  int value = 0;
  cudaStream_t stream = new_stream(cudaStreamDefault);
  const std::map<std::string, std::function<cudaError_t()>> waits = {
      {"device", [&] { return cudaDeviceSynchronize(); }},
      {"stream", [&] { return cudaStreamSynchronize(stream); }},
      {"legacy_stream", [&] { return cudaStreamSynchronize(cudaStreamLegacy); }},
      {"stream_query", [&] { return poll([&] { return cudaStreamQuery(stream); }); }},
      {"event", [&] { return cudaEventSynchronize(recorded_event(stream)); }},
      {"event_query",
       [&] { return poll([event = recorded_event(stream)] { return cudaEventQuery(event); }); }},
      {"other_stream",
       [&] {
         cudaStream_t other = new_stream();
         MUST(cudaStreamWaitEvent(other, recorded_event(stream)));
         return cudaStreamSynchronize(other);
       }},
      {"copy", [&] { return cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost); }},
      {"default_copy", [&] { return cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDefault); }},
      {"pageable_copy",
       [&] {
         return cudaMemcpyAsync(&value, memory, sizeof value, cudaMemcpyDeviceToHost, stream);
       }},
      {"free", [&] { return cudaFree(memory); }},
      {"free_host", [&] { return cudaFreeHost(pinned); }},
      {"reset", [&] { return cudaDeviceReset(); }},
  };
  for (const std::string& name : scenario::arguments()) {
    open_row<<<1, 2, 0, stream>>>(20);
    MUST(waits.at(name)());
    mark(name.c_str());
  }
  raise(SIGKILL);  // nothing may depend on the exit handler
}

SCENARIO(default_stream) {
  int* const memory = device_array<int>(1);
  int value = 0;
  open_row<<<1, 2>>>(20);
  MUST(cudaStreamSynchronize(nullptr));
  mark("stream");
  open_row<<<1, 2>>>(20);
  MUST(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost));
  mark("copy");
}

SCENARIO(callbacks) {
  cudaStream_t stream = new_stream();
  open_row<<<1, 2, 0, stream>>>(20);
  MUST(cudaLaunchHostFunc(
      stream, [](void* label) { mark(static_cast<char*>(label)); }, const_cast<char*>("function")));
  open_row<<<1, 2, 0, stream>>>(20);
  MUST(cudaStreamAddCallback(
      stream, [](cudaStream_t, cudaError_t, void*) { mark("callback"); }, nullptr, 0));
  sync_and_mark();
}

SCENARIO(host_order) {
  printf("host 1\n");
  line<<<1, 1>>>(2);
  MUST(cudaDeviceSynchronize());
  printf("host 3\n");
  line<<<1, 1>>>(4);
  MUST(cudaDeviceSynchronize());
  printf("host 5\n");
}

SCENARIO(row_across_kernels) {
  open_row<<<1, 4>>>(0);
  newline<<<1, 1>>>();
  sync_and_mark();
}

SCENARIO(other_stream_running) {
  load_kernels();
  cudaStream_t slow = new_stream();
  cudaStream_t quick = new_stream();
  slow_lines<<<1, 2, 0, slow>>>();
  open_row<<<1, 2, 0, quick>>>(100);
  MUST(cudaStreamSynchronize(quick));
  mark("quick");
  sync_and_mark();
}

SCENARIO(later_launch_running) {
  load_kernels();
  cudaStream_t stream = new_stream();
  open_row<<<1, 2, 0, stream>>>(0);
  cudaEvent_t first = recorded_event(stream);
  open_row<<<1, 2, 0, stream>>>(500);
  MUST(cudaEventSynchronize(first));
  mark("first");
  sync_and_mark();
}

// The capture holds the first launch of the module, so the ring is set up in the middle of it.
SCENARIO(captured_graph) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  line<<<1, 2, 0, stream>>>(1);
  MUST(cudaLaunchHostFunc(stream, [](void*) { mark("node"); }, nullptr));
  open_row<<<1, 2, 0, stream>>>(0);
  MUST(cudaStreamEndCapture(stream, &graph));
  MUST(cudaGraphInstantiate(&replay, graph));
  for (int i = 0; i < 2; ++i) {
    MUST(cudaGraphLaunch(replay, stream));
    MUST(cudaStreamSynchronize(stream));
    mark("replay");
  }
}

SCENARIO(built_graph) {
  int value = 7;
  void* arguments[] = {&value};
  cudaKernelNodeParams kernel{};
  kernel.func = reinterpret_cast<void*>(line);
  kernel.gridDim = kernel.blockDim = dim3(1);
  kernel.kernelParams = arguments;
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t replay = nullptr;
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  MUST(cudaGraphInstantiate(&replay, graph));
  MUST(cudaGraphLaunch(replay, nullptr));
  sync_and_mark();
}

SCENARIO(other_launches) {
  int value = 1;
  void* arguments[] = {&value};
  MUST(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(line), dim3(1), dim3(1), arguments));
  cudaLaunchConfig_t config{};
  config.gridDim = config.blockDim = dim3(1);
  MUST(cudaLaunchKernelEx(&config, line, 2));
  sync_and_mark();
}

SCENARIO(resets) {
  for (int i = 0; i < 3; ++i) {
    line<<<1, 1>>>(i);
    MUST(cudaDeviceReset());
    mark("reset");
  }
}

SCENARIO(host_threads) {
  std::array<std::thread, 8> threads;
  for (int thread = 0; thread < 8; ++thread) {
    threads[thread] = std::thread([thread] {
      cudaStream_t stream = new_stream();
      for (int value = 200 * thread; value < 200 * (thread + 1); ++value) {
        line<<<2, 40, 0, stream>>>(value);
        MUST(cudaStreamSynchronize(stream));
        mark(std::to_string(value).c_str());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(fork_with_text_held) {
  slow_lines<<<1, 2>>>();
  usleep(300000);
  const pid_t child = fork();
  if (child == 0) exit(0);  // NOLINT(concurrency-mt-unsafe): the child has one thread
  waitpid(child, nullptr, 0);
  sync_and_mark();
}

SCENARIO(endless) {
  endless<<<8, 64>>>();
  sync_and_mark();
}

int main(int count, char** words) { return scenario::run(count, words); }
