// Launches of a kernel that can print and does not, for cuda_bench.py. Results go to stderr as
// NAME=VALUE.
#include <algorithm>
#include <chrono>
#include <thread>

#include "../gpu/programs/runtime.cuh"

namespace {

__global__ void maybe_print(int value) {
  if (value != 0) printf("%d\n", value);
}

std::vector<cudaStream_t> new_streams(long count) {
  std::vector<cudaStream_t> streams(count);
  for (cudaStream_t& each : streams) MUST(cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking));
  return streams;
}

// The median of several rounds, after one to warm up.
template <class Round>
void report(int rounds, Round round) {
  std::vector<double> times;
  for (int count = 0; count <= rounds; ++count) {
    const auto began = std::chrono::steady_clock::now();
    round();
    if (count != 0)
      times.push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
  std::sort(times.begin(), times.end());
  fprintf(stderr, "total=%g\n", times[times.size() / 2]);
}

}  // namespace

// threads COUNT: between them they launch and sync 3,200 times, each on its own stream.
SCENARIO(threads) {
  const std::vector<cudaStream_t> streams = new_streams(scenario::number(0));
  const auto work = [&](cudaStream_t stream) {
    for (size_t launch = 0; launch < 3200 / streams.size(); ++launch) {
      maybe_print<<<1, 1, 0, stream>>>(0);
      MUST(cudaStreamSynchronize(stream));
    }
  };
  report(9, [&] {
    std::vector<std::thread> threads;
    threads.reserve(streams.size());
    for (cudaStream_t stream : streams) threads.emplace_back(work, stream);
    for (std::thread& each : threads) each.join();
  });
}

// streams COUNT: 4,000 launches, each on the next stream and after an event of the one before.
SCENARIO(streams) {
  const std::vector<cudaStream_t> streams = new_streams(scenario::number(0));
  cudaEvent_t done = nullptr;
  MUST(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
  report(9, [&] {
    for (size_t launch = 0; launch < 4000; ++launch) {
      maybe_print<<<1, 1, 0, streams[launch % streams.size()]>>>(0);
      MUST(cudaEventRecord(done, streams[launch % streams.size()]));
      MUST(cudaStreamWaitEvent(streams[(launch + 1) % streams.size()], done));
    }
    MUST(cudaDeviceSynchronize());
  });
}

int main(int count, char** words) { return scenario::run(count, words); }
