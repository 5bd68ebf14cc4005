// What many threads print and send at once, for test_library.py in tests/gpu.
#include <atomic>
#include <devprint/channel.hpp>
#include <devprint/log.hpp>
#include <mutex>

#include "../gpu/programs/runtime.cuh"

using devprint::cout;
using devprint::endl;

void print_from_other_unit();

struct sample {
  unsigned thread;
  unsigned step;
  double value;
};

namespace {

__device__ unsigned index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void contiguous_kernel() {
  cout << "Thread " << index() << ":";
  if (index() % 2 == 0) cout << devprint::hex;
  __syncthreads();
  for (unsigned step = 0; step < index() % 3; ++step) cout << "\n  step " << step + 10;
  __syncthreads();
  cout << " end " << index() << endl;
}

__global__ void pieces_kernel() {
  devprint::print("T{}:", threadIdx.x);
  printf(" printf");
  cout << " cout";
  devprint::println(" {}", &"a longer string"[threadIdx.x % 8]);
}

__global__ void shared_kernel() {
  devprint::print("{} ", threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) devprint::println();
}

__global__ void long_kernel(const int* numbers) {
  devprint::println("{} {}", index(), devprint::span(numbers, index() % 200));
}

__global__ void origin_kernel() {
#line 50
  devprint::log_warn("{}", threadIdx);
  devprint::log_debug("detail");
}

__global__ void fault_kernel() {
  devprint::println("before {}", threadIdx.x);
  cout << "open " << threadIdx.x << '\n';
  __syncthreads();
  __trap();
}

__global__ void send_kernel(devprint::channel<sample> samples, unsigned steps) {
  for (unsigned step = 0; step < steps; ++step) samples.send({index(), step, 0.5 * step});
}

__global__ void live_kernel(const volatile int* answered) {
  devprint::channel<int>("live").send(7);
  while (*answered == 0) {
  }
}

}  // namespace

SCENARIO(contiguous) {
  contiguous_kernel<<<scenario::number(0), 256>>>();
  sync_and_mark();
}

SCENARIO(pieces) {
  pieces_kernel<<<1, 32>>>();
  shared_kernel<<<1, 4>>>();
  sync_and_mark();
}

SCENARIO(long_messages) {
  long_kernel<<<scenario::number(0), 256>>>(device_array<int>(200));
  sync_and_mark();
}

SCENARIO(origins) {
  origin_kernel<<<dim3(1, 2), dim3(2, 1, 2)>>>();
  sync_and_mark();
}

SCENARIO(fault) {
  fault_kernel<<<1, 2>>>();
  cudaDeviceSynchronize();
  scenario::mark("failed");
}

SCENARIO(units) {
  shared_kernel<<<1, 2>>>();
  print_from_other_unit();
  sync_and_mark();
}

// channel BLOCKS STEPS: values sent before the subscription wait for it.
SCENARIO(channel) {
  const devprint::channel<sample> samples("samples");
  const auto blocks = static_cast<unsigned>(scenario::number(0));
  const auto steps = static_cast<unsigned>(scenario::number(1));
  send_kernel<<<blocks, 256>>>(samples, steps);
  MUST(cudaDeviceSynchronize());
  std::vector<unsigned> next(size_t{blocks} * 256);
  size_t in_order = 0;
  const auto subscribed = samples.subscribe([&](const sample& got) {
    in_order += got.step == next.at(got.thread)++ % steps && got.value == 0.5 * got.step ? 1 : 0;
  });
  send_kernel<<<blocks, 256>>>(samples, steps);
  MUST(cudaDeviceSynchronize());
  printf("%zu in order\n", in_order);
}

SCENARIO(live) {
  int* answered = nullptr;
  MUST(cudaMallocHost(&answered, sizeof *answered));
  *answered = 0;
  const auto subscribed =
      devprint::channel<int>("live").subscribe([=](int value) { *answered = value; });
  live_kernel<<<1, 1>>>(answered);
  MUST(cudaDeviceSynchronize());
  printf("answered %d\n", *answered);
}

SCENARIO(line_callback) {
  const auto show = [](const devprint_line* line, void* /*user*/) {
    devprint::println("{} {} {} {} {} {}", line->descriptor, line->level, line->device, line->block,
                      line->thread, line->text);
  };
  MUST(devprint_set_line_callback(show, nullptr));
  origin_kernel<<<1, dim3(1, 2)>>>();
  sync_and_mark();
  MUST(devprint_set_line_callback(nullptr, nullptr));
  shared_kernel<<<1, 2>>>();
  sync_and_mark();
}

int main(int count, char** words) { return scenario::run(count, words); }
