// Floods of the lines that count_lines.cpp checks, and things that go wrong during them.
#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <devprint/wire.hpp>
#include <fstream>

#include "runtime.cuh"

constexpr unsigned threads = 250;

__device__ unsigned print_line(unsigned first, bool in_pieces) {
  const unsigned i = first + blockIdx.x * blockDim.x + threadIdx.x;
  if (in_pieces) {
    printf("%u", i);
    printf(" %u\n", i * 3);
  } else {
    printf("%u %u\n", i, i * 3);
  }
  return i;
}

__global__ void flood(unsigned first, bool in_pieces) { print_line(first, in_pieces); }

unsigned line_count() { return static_cast<unsigned>(scenario::number(0)); }

void start_flood() { flood<<<line_count() / threads, threads>>>(0, false); }

SCENARIO(flood) {
  start_flood();
  MUST(cudaDeviceSynchronize());
}

SCENARIO(flood_and_exit) { start_flood(); }

// LINES CALLS_A_LINE. Reports the peak memory in KiB after a tenth of the lines, and after all.
SCENARIO(measured_flood) {
  const unsigned tenth = line_count() / 10;
  for (const auto& [first, count] : {std::pair(0U, tenth), std::pair(tenth, 9 * tenth)}) {
    flood<<<count / threads, threads>>>(first, scenario::number(1) > 1);
    MUST(cudaDeviceSynchronize());
    rusage usage{};
    MUST(getrusage(RUSAGE_SELF, &usage));
    fprintf(stderr, "%ld\n", usage.ru_maxrss);
  }
}

__global__ void faulting_flood(volatile char* returned, int* bad) {
  const unsigned i = print_line(0, false);
  __threadfence_system();
  returned[i] = 1;
  __threadfence_system();
  if (i == gridDim.x * blockDim.x / 2) *bad = 1;
}

// LINES FILE. The file gets a byte for each thread: 1 if its printf had returned.
SCENARIO(fault_in_flood) {
  char* returned = nullptr;
  MUST(cudaMallocHost(&returned, line_count()));
  std::memset(returned, 0, line_count());
  faulting_flood<<<line_count() / threads, threads>>>(returned, reinterpret_cast<int*>(8));
  fprintf(stderr, "%d\n", cudaDeviceSynchronize());
  std::ofstream(scenario::arguments().at(1), std::ios::binary).write(returned, line_count());
}

// The ring is the one pinned mapping of its size.
void* find_ring() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    size_t dash = 0;
    const size_t begin = std::stoul(line, &dash, 16);
    const size_t size = std::stoul(line.substr(dash + 1), nullptr, 16) - begin;
    void* const address = reinterpret_cast<void*>(begin);  // NOLINT(performance-no-int-to-ptr)
    cudaPointerAttributes attributes{};
    if (size - sizeof(devprint::wire::ring) < 4096 &&
        cudaPointerGetAttributes(&attributes, address) == cudaSuccess &&
        attributes.type == cudaMemoryTypeHost) {
      return address;
    }
  }
  return nullptr;
}

// LINES BYTE. Fills the whole ring with the byte, a second into the flood.
SCENARIO(overwritten_ring) {
  start_flood();
  usleep(1000000);
  void* const ring = find_ring();
  MUST(ring == nullptr);
  std::memset(ring, static_cast<int>(scenario::number(1)), sizeof(devprint::wire::ring));
  MUST(cudaDeviceSynchronize());
}

__global__ void ticks(unsigned count) {
  for (unsigned i = 0; i < count; ++i) {
    print_line(i, false);
    pause_ms(100);
  }
}

SCENARIO(ticks_and_exit) { ticks<<<1, 1>>>(line_count()); }

SCENARIO(interrupted_flood) {
  signal(SIGINT, SIG_DFL);  // a shell's background jobs ignore it
  run_flood();
}

// Not safe in a handler, but many programs do it.
SCENARIO(flood_that_exits_on_interrupt) {
  signal(SIGINT, [](int) { exit(7); });  // NOLINT(bugprone-signal-handler, concurrency-mt-unsafe)
  run_flood();
}

int main(int count, char** words) { return scenario::run(count, words); }
