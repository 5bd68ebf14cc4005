// Programs that end badly: a trap, an assert, a signal or a full disk.
#include <sys/prctl.h>

#include <cassert>
#include <csignal>
#include <thread>

#include "common.cuh"

namespace {

// Four warps give up about 10 us apart, and eight lanes of each say so. True for those lanes.
__device__ __forceinline__ bool give_up() {
  const unsigned warp = threadIdx.x / 32;
  __syncthreads();
  if (threadIdx.x % 32 >= 8) return false;
  for (const long long start = clock64(); clock64() - start < 2'000'000 + 19'000 * warp;) {
  }
  printf("device block %u thread %u gave up\n", blockIdx.x, threadIdx.x);
  return true;
}

__device__ __noinline__ bool give_up_in_callee() { return give_up(); }

__global__ void print_then_trap() {
  if (give_up()) __trap();
}

__global__ void trap_in_caller() {
  if (give_up_in_callee()) __trap();
}

// With no stack to spare, the warps take turns to print.
__global__ void crowd_then_trap() {
  volatile char frame[1200];
#pragma unroll 1
  for (unsigned i = 0; i < sizeof frame; ++i) frame[i] = static_cast<char>(i);
  if (threadIdx.x % 32 == 0)
    printf("device block %u thread %u gave up at %d\n", blockIdx.x, threadIdx.x,
           frame[threadIdx.x]);
  __trap();
}

// Its first lane traps, having printed nothing. The others get no further.
__global__ void guarded_store(volatile int* stored, int is_bad) {
  if (is_bad < 0) printf("device never\n");
  if (threadIdx.x == 0 && is_bad > 0) __trap();
  for (const long long start = clock64(); clock64() - start < 400'000;) {
  }
  *stored = 1;
}

__global__ void print_then_assert() {
  const bool gave_up = give_up();
  assert(!gave_up);
}

// One thread leaves a line open and three print whole ones. Then they set the flag and hang.
__global__ void hang(volatile int* has_printed) {
  if (threadIdx.x == 0) printf("device waiting... ");
  __syncthreads();
  if (threadIdx.x % 32 == 0 && threadIdx.x != 0) {
    pause_ms(threadIdx.x / 32);
    printf("device warp %u is stuck\n", threadIdx.x / 32);
  }
  __syncthreads();
  *has_printed = 1;
  __threadfence_system();
  pause_ms(15000);
}

__global__ void one_line() { printf("device line\n"); }

void run_to_fault(void (*kernel)()) {
  kernel<<<20, 128>>>();
  sync_and_mark();
}

// Another thread calls `end` while this one waits for a kernel that hangs.
void interrupt(void (*end)()) {
  volatile int* const has_printed = mapped_flags(1);
  hang<<<1, 128>>>(has_printed);
  std::thread([=] {
    while (*has_printed == 0) usleep(1000);
    usleep(1'000'000);
    prctl(PR_SET_DUMPABLE, 0);  // no core file
    end();
  }).detach();
  sync_and_mark();
}

}  // namespace

SCENARIO(print_then_trap) { run_to_fault(print_then_trap); }
SCENARIO(trap_in_caller) { run_to_fault(trap_in_caller); }
SCENARIO(print_then_assert) { run_to_fault(print_then_assert); }

SCENARIO(crowd_then_trap) {
  crowd_then_trap<<<264, 256>>>();
  sync_and_mark();
}

SCENARIO(silent_trap) {
  volatile int* const stored = mapped_flags(1);
  guarded_store<<<1, 1>>>(mapped_flags(1), -1);
  guarded_store<<<1, 64>>>(stored, 1);
  sync_and_mark();
  dprintf(STDOUT_FILENO, "[stored %d]\n", *stored);
}

SCENARIO(sigint) {
  interrupt([] { kill(getpid(), SIGINT); });
}

SCENARIO(sigterm) {
  interrupt([] { kill(getpid(), SIGTERM); });
}

SCENARIO(sigabrt) { interrupt(abort); }

// The status is 3 if stdio knows of a write error.
SCENARIO(checked_output) {
  one_line<<<1, 1>>>();
  MUST(cudaDeviceSynchronize());
  if (fflush(stdout) != 0 || ferror(stdout) != 0) exit(3);  // NOLINT(concurrency-mt-unsafe)
}

int main(int count, char** words) { return scenario::run(count, words); }
