// Kernels that exist twice: with printf, and with the headers' println. Every scenario's first
// argument says which.
#include <array>
#include <devprint/print.hpp>

#include "common.cuh"

namespace {

struct with_printf {
  static __device__ __forceinline__ void say(const char* label, unsigned value) {
    printf("device line from the case %s: %u\n", label, value);
  }
};

struct with_println {
  static __device__ __forceinline__ void say(const char* label, unsigned value) {
    devprint::println("device line from the case {}: {}", label, value);
  }
};

bool uses_println() { return scenario::arguments().at(0) == "println"; }

constexpr unsigned warps = 4;
constexpr std::array shapes = {"one lane",  "some lanes",  "both sides",
                               "even loop", "uneven loop", "callee"};

struct tally {
  unsigned split_lanes;
  unsigned wrong_sums;
};

// Runs `diverge`, then a sum that is right only if the warp has come together again.
template <class Diverge>
__device__ __forceinline__ void check_after(tally& counts, Diverge diverge) {
  __shared__ volatile int rows[warps][64];
  volatile int* const sums = rows[threadIdx.x / 32];
  const unsigned lane = threadIdx.x % 32;
  sums[lane] = 1;
  sums[lane + 32] = 0;
  __syncwarp();
  diverge(lane);
  const unsigned active = __activemask();
  for (unsigned step = 16; step != 0; step /= 2) sums[lane] = sums[lane] + sums[lane + step];
  __syncwarp();
  if (active != ~0U) atomicAdd(&counts.split_lanes, 1);
  if (lane == 0 && sums[0] != 32) atomicAdd(&counts.wrong_sums, 1);
  __syncwarp();
}

template <class Printer>
__device__ __noinline__ void callee(unsigned lane) {
  if (lane % 8 == 0) Printer::say("callee", threadIdx.x);
}

// `counts` has a tally for each of `shapes`. `trips` is an argument so that the loops stay loops.
template <class Printer>
__global__ void diverge(tally* counts, long rounds, unsigned trips) {
  for (long round = 0; round < rounds; ++round) {
    check_after(counts[0], [](unsigned lane) {
      if (lane == 0) Printer::say("one lane", threadIdx.x);
    });
    check_after(counts[1], [](unsigned lane) {
      if (lane % 3 == 1) Printer::say("some lanes", threadIdx.x);
    });
    check_after(counts[2], [](unsigned lane) {
      if (lane < 10) {
        Printer::say("low side", threadIdx.x);
      } else {
        Printer::say("high side", threadIdx.x);
        if (lane == 31) Printer::say("last lane", threadIdx.x);
      }
    });
    check_after(counts[3], [trips](unsigned lane) {
      for (unsigned i = 0; i < trips; ++i) {
        if (lane == 5 * i) Printer::say("even loop", threadIdx.x);
      }
    });
    check_after(counts[4], [trips](unsigned lane) {
      for (unsigned i = 0; i < lane % trips; ++i) Printer::say("uneven loop", threadIdx.x);
    });
    check_after(counts[5], [](unsigned lane) {
      if (lane < 20) callee<Printer>(lane);
    });
  }
}

template <class Printer>
__global__ void one_line(unsigned value) {
  Printer::say("one line", value);
}

}  // namespace

// PRINTER BLOCKS ROUNDS FIFO_MIB. The results go to stderr, so that a flood can be thrown away.
SCENARIO(convergence) {
  MUST(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, scenario::number(3) << 20));
  auto* const counts = device_array<tally>(shapes.size());
  const auto kernel = uses_println() ? diverge<with_println> : diverge<with_printf>;
  kernel<<<scenario::number(1), 32 * warps>>>(counts, scenario::number(2), 4);
  finish(nullptr, "synced");
  std::array<tally, shapes.size()> results{};
  MUST(cudaMemcpy(results.data(), counts, sizeof results, cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < shapes.size(); ++i) {
    fprintf(stderr, "%s: %u split lanes, %u wrong sums\n", shapes[i], results[i].split_lanes,
            results[i].wrong_sums);
  }
}

// PRINTER LAUNCHES
SCENARIO(launches) {
  const auto kernel = uses_println() ? one_line<with_println> : one_line<with_printf>;
  for (unsigned i = 0; i < scenario::number(1); ++i) {
    kernel<<<1, 1>>>(i);
    sync_and_mark();
  }
}

int main(int count, char** words) { return scenario::run(count, words); }
