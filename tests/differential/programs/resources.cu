// What a kernel pays for being able to print: time, registers and stack.
#include <fstream>
#include <sstream>

#include "measure.cuh"

// Keeps many values live across a call that is never made.
extern "C" __global__ void hot(float* results, int rounds) {
  float values[32];
  for (unsigned i = 0; i < 32; ++i) values[i] = static_cast<float>(threadIdx.x + i);
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < 32; ++i) values[i] = values[i] * 0.999F + values[(i + 1) % 32] * 1e-4F;
    if (values[0] < -1) printf("device round %d gave %f\n", round, values[0]);
  }
  float sum = 0;
  for (const float value : values) sum += value;
  results[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

namespace {

__device__ __noinline__ int descend(int depth) {
  const volatile int kept = depth;
  if (depth == 0) {
    printf("device at the bottom\n");
    return 0;
  }
  const int below = descend(depth - 1);
  return below + kept;
}

__global__ void recurse(int depth, volatile int* sum) { *sum = descend(depth); }

// Prints from a frame of this size, and then sets the flag.
template <int Bytes>
__global__ void with_frame(volatile int* flag, int index) {
  volatile char frame[Bytes];
#pragma unroll 1
  for (int i = 0; i < Bytes; ++i) frame[i] = static_cast<char>(i);
  printf("device frame of %d holds %d\n", Bytes, frame[index]);
  *flag = 1;
}

// Its frame fills the stack, and holds the format and the strings that it prints, one of which runs
// the frame's whole length. Each thread's result covers the frame and what printf returned.
__global__ void from_full_stack(unsigned* results) {
  constexpr unsigned size = 1500;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const char* const format = "device %u %.9s %s %.1f\n";
  char frame[size];
#pragma unroll 1
  for (unsigned i = 0; i < size; ++i)
    frame[i] = i < 24 ? format[i] : static_cast<char>('a' + (id + i) % 26);
  frame[size - 1] = '\0';
  unsigned result = 0;
  if (id % 3 != 0) {
    result =
        printf(frame, id, frame + 24 + id % 1400, frame + (id % 64 == 1 ? 24 : size - 4), 0.5 * id);
  } else if (id % 2 == 0) {
    result = printf("device %u alone\n", id);
  }
#pragma unroll 1
  for (unsigned i = 0; i < size; ++i) result = result * 31 + frame[(i + id) % size];
  results[id] = result;
}

// Lanes that sleep and spin for different times, so that several parts of a warp are in printf at
// once. A frame of over 250 words leaves no stack to spare.
template <unsigned Words>
__global__ void from_parted_lanes(unsigned* results, unsigned* counter, int rounds) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const char* const text = "a string that is cut to many different lengths, to vary the calls";
  volatile unsigned frame[Words];
  for (unsigned i = 0; i < Words; ++i) frame[i] = id + i;
  unsigned state = id * 2654435761U + 1;
  for (int round = 0; round < rounds; ++round) {
    state = state * 1664525 + 1013904223;
    unsigned chance = state >> 16;
    __nanosleep(chance % 8 * 3000);
    for (unsigned i = 0; i < chance % 5; ++i)
      atomicAdd(counter, *static_cast<volatile unsigned*>(counter + 1));
    if (chance % 4 == 0) {
      printf((chance & 16) != 0 ? "device a %u\n" : "device b %u %s\n", id, text + chance % 40);
    } else if (chance % 4 == 1) {
      __nanosleep(chance % 64 * 500);
      printf("device c %u %f\n", id, 0.5 * round);
    } else {
      for (; chance % 4 != 0; chance /= 4) printf("device d %u\n", id);
    }
  }
  for (unsigned i = 0; i < Words; ++i) state = state * 31 + frame[i];
  results[id] = state;
}

template <class Kernel>
void mark_attributes(Kernel kernel) {
  cudaFuncAttributes attributes{};
  MUST(cudaFuncGetAttributes(&attributes, kernel));
  dprintf(STDOUT_FILENO, "[%d registers, %zu local bytes]\n", attributes.numRegs,
          attributes.localSizeBytes);
}

void mark_stack_limit() {
  size_t limit = 0;
  MUST(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  dprintf(STDOUT_FILENO, "[stack limit %zu]\n", limit);
}

}  // namespace

// The time in microseconds goes to stderr.
SCENARIO(hot) {
  constexpr size_t blocks = 2048;
  constexpr size_t threads = 256;
  auto* const results = device_array<float>(blocks * threads);
  fprintf(stderr, "%f\n", best_microseconds([&] { hot<<<blocks, threads>>>(results, 400); }));
  mark_attributes(hot);
  dprintf(STDOUT_FILENO, "[results %lx]\n", digest(copy_to_host(results, blocks * threads)));
}

// STACK_LIMIT DEPTH. Goes one deeper with each launch. A limit of 0 leaves the default.
SCENARIO(recursion) {
  if (scenario::number(0) != 0) MUST(cudaDeviceSetLimit(cudaLimitStackSize, scenario::number(0)));
  volatile int* const sum = mapped_flags(1);
  for (int depth = 1; depth <= scenario::number(1); ++depth) {
    recurse<<<1, 1>>>(depth, sum);
    MUST(cudaGetLastError());
    MUST(cudaDeviceSynchronize());
    MUST(*sum - depth * (depth + 1) / 2);
    dprintf(STDOUT_FILENO, "[depth %d]\n", depth);
  }
}

SCENARIO(large_frames) {
  volatile int* const flag = mapped_flags(1);
  mark_stack_limit();
  for (const auto kernel : {with_frame<800>, with_frame<1000>, with_frame<4000>}) {
    kernel<<<1, 1>>>(flag, 1);
    sync_and_mark();
    mark_attributes(kernel);
    mark_stack_limit();
  }
}

SCENARIO(full_stack) {
  constexpr size_t blocks = 1200;
  constexpr size_t threads = 256;
  MUST(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 512 << 20));
  auto* const results = device_array<unsigned>(blocks * threads);
  from_full_stack<<<blocks, threads>>>(results);
  sync_and_mark();
  mark_stack_limit();
  dprintf(STDOUT_FILENO, "[results %lx]\n", digest(copy_to_host(results, blocks * threads)));
}

// LARGE_FRAME
SCENARIO(parted_lanes) {
  constexpr size_t blocks = 512;
  constexpr size_t threads = 64;
  MUST(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 512 << 20));
  auto* const results = device_array<unsigned>(blocks * threads);
  const auto kernel = scenario::number(0) != 0 ? from_parted_lanes<300> : from_parted_lanes<2>;
  kernel<<<blocks, threads>>>(results, device_array<unsigned>(2), 16);
  sync_and_mark();
  dprintf(STDOUT_FILENO, "[results %lx]\n", digest(copy_to_host(results, blocks * threads)));
}

// EARLIER. Prints with no stack to spare, after printing with the default limit if EARLIER is 1.
SCENARIO(no_stack) {
  volatile int* const flag = mapped_flags(1);
  if (scenario::number(0) != 0) with_frame<8><<<1, 1>>>(flag, 1);
  MUST(cudaDeviceSetLimit(cudaLimitStackSize, 0));
  with_frame<8><<<1, 1>>>(flag, 2);
  sync_and_mark();
}

// PTX_FILE OPTION VALUE. Loads PTX with a CUjit_option.
SCENARIO(jit_option) {
  MUST(cudaFree(nullptr));
  std::stringstream ptx;
  ptx << std::ifstream(scenario::arguments().at(0)).rdbuf();
  std::string log(1 << 16, '\0');
  std::array options = {static_cast<CUjit_option>(scenario::number(1)), CU_JIT_WALL_TIME,
                        CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES};
  std::array<uintptr_t, 4> values = {static_cast<uintptr_t>(scenario::number(2)), 0,
                                     reinterpret_cast<uintptr_t>(log.data()), log.size()};
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  MUST(DRIVER(cuModuleLoadDataEx)(&module, ptx.str().c_str(), options.size(), options.data(),
                                  reinterpret_cast<void**>(values.data())));
  dprintf(STDOUT_FILENO, "[timed %d, logged %d, with registers %d]\n", values[1] != 0 ? 1 : 0,
          values[3] != 0 ? 1 : 0, log.find("registers") != std::string::npos ? 1 : 0);
  MUST(DRIVER(cuModuleGetFunction)(&kernel, module, "hot"));
  for (const auto attribute : {CU_FUNC_ATTRIBUTE_NUM_REGS, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                               CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                               CU_FUNC_ATTRIBUTE_BINARY_VERSION, CU_FUNC_ATTRIBUTE_PTX_VERSION}) {
    int found = 0;
    MUST(DRIVER(cuFuncGetAttribute)(&found, attribute, kernel));
    dprintf(STDOUT_FILENO, "[attribute %d is %d]\n", attribute, found);
  }
}

// WAITER_MODULE STREAMS EARLIER OTHER_MODULE. A printing kernel signals a waiter in each stream.
// EARLIER is the module that has printed before: none, same, or other with the kernel `pieces`.
SCENARIO(signal) {
  const long streams = scenario::number(1);
  const std::string& earlier = scenario::arguments().at(2);
  volatile int* signal = mapped_flags(1);
  volatile int* const states = mapped_flags(streams);
  // Loading a kernel waits for those that are running, so this one is loaded first.
  cudaFuncAttributes loaded{};
  MUST(cudaFuncGetAttributes(&loaded, with_frame<800>));
  if (earlier == "same") with_frame<8><<<1, 1>>>(mapped_flags(1), 1);
  if (earlier == "other")
    launch_one_thread(function_in(scenario::arguments().at(3), "pieces"), nullptr);
  sync_and_mark();

  CUfunction waiter = function_in(scenario::arguments().at(0), "waiter");
  cudaStream_t signalling = new_stream();
  std::vector<cudaStream_t> waiting(streams);
  std::generate(waiting.begin(), waiting.end(), new_stream);
  for (long i = 0; i < streams; ++i) {
    volatile int* state = &states[i];
    void* arguments[] = {static_cast<void*>(&signal), static_cast<void*>(&state)};
    launch_one_thread(waiter, arguments, waiting[i]);
  }
  while (std::count(states, states + streams, 0) != 0) usleep(100);
  with_frame<800><<<1, 1, 0, signalling>>>(signal, 1);
  sync_and_mark();
  scenario::mark(std::count(states, states + streams, 2) == streams ? "signalled" : "timed out");
}

int main(int count, char** words) { return scenario::run(count, words); }
