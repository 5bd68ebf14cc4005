// What kernels print. Built once for each way that nvcc can deliver code.
#include <cassert>
#include <cstddef>
#include <cstdint>

#include "runtime.cuh"

__global__ void pieces() {
  printf("T%d:", threadIdx.x);
  for (int i = 0; i < 3; ++i) printf(" %d", threadIdx.x * 10 + i);
  printf("\n");
}
SCENARIO(pieces) {
  pieces<<<1, 4>>>();
  sync_and_mark();
}
SCENARIO(no_sync) { pieces<<<1, 4>>>(); }

__global__ void shared_row() {
  printf("%d ", threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) printf("\n");
}
SCENARIO(shared_row) {
  shared_row<<<1, 4>>>();
  sync_and_mark();
}

__global__ void chosen_format() {
  const char* volatile format = threadIdx.x % 3 == 2 ? "%d\n" : "%d, ";
  printf(format, threadIdx.x);
}
SCENARIO(chosen_format) {
  chosen_format<<<1, 6>>>();
  sync_and_mark();
}

__global__ void trailing_fragment() {
  printf("T%d:", threadIdx.x);
  printf(" ok\n");
  __syncthreads();
  if (threadIdx.x == 0) printf("done");
}
SCENARIO(trailing_fragment) {
  trailing_fragment<<<1, 4>>>();
  sync_and_mark();
}

__global__ void dots() {
  for (int i = 0; i < 8; ++i) {
    printf(".");
    pause_ms(500);
  }
}
SCENARIO(dots) {
  dots<<<1, 1>>>();
  sync_and_mark();
}

__global__ void slow_line() {
  printf("T%d result:", threadIdx.x);
  pause_ms(1000);
  printf(" %d\n", 42);
}
SCENARIO(slow_line) {
  slow_line<<<1, 4>>>();
  sync_and_mark();
}

// The same calls run on the host, where glibc gives the expected text.
__host__ __device__ void print_formats(const char* null) {
  printf("%zu|%hhd|%.*f|%.*s|%td|%jd\n", size_t{7}, 300, 2, 3.14159, 2, "abcdef", ptrdiff_t{-1},
         intmax_t{-5});
  printf("%5d|%-5d|%05d|%+d|%x|%#X|%o|%lld|%hu|%c|%%\n", 1, 2, -3, 4, 255U, 255U, 8U, -(1LL << 40),
         70000, 'z');
  printf("%e|%10.3f|%g|%G|%a|%*d|%-*.*s|\n", 1234.5, -2.0005, 1e-5, 1e20, 0.75, 4, 7, 6, 3,
         "abcdef");
  printf("%s|%p|%10s|%s|%s\n", null, static_cast<const void*>(null), "", "12345678",
         "h\303\251llo");
#define TEN(x) x x x x x x x x x x
#define TEN_ARGUMENTS 0, 1.5, 2, 3.5, 4, 5.5, 6, 7.5, 8, 9.5
  printf(TEN("%d %g %d %g ") "\n", TEN_ARGUMENTS, TEN_ARGUMENTS, TEN_ARGUMENTS, TEN_ARGUMENTS);
}
__global__ void formats(const char* null) { print_formats(null); }
SCENARIO(formats) {
  formats<<<1, 1>>>(nullptr);
  MUST(cudaDeviceSynchronize());
}
SCENARIO(formats_on_host) {
  const char* volatile null = nullptr;
  print_formats(null);
}

__global__ void return_values(const char* null, int* results) {
  results[0] = printf("a\n");
  results[1] = printf("%d%%\n", 1);
  results[2] = printf("%*d %s %f\n", 3, 1, "b", 2.0);
  results[3] = printf(null, 0);
  results[4] =
      printf(TEN("%d %g %d %g ") "\n", TEN_ARGUMENTS, TEN_ARGUMENTS, TEN_ARGUMENTS, TEN_ARGUMENTS);
}
SCENARIO(return_values) {
  int* const results = device_array<int>(5);
  return_values<<<1, 1>>>(nullptr, results);
  int values[5];
  MUST(cudaMemcpy(values, results, sizeof values, cudaMemcpyDeviceToHost));
  for (const int value : values) fprintf(stderr, "%d ", value);
}

__global__ void percent_n() {
  int untouched = 77;
  printf("a%nb ", &untouched);
  printf("%d\n", untouched);
}
SCENARIO(percent_n) {
  percent_n<<<1, 1>>>();
  sync_and_mark();
}

__global__ void changing_string() {
  char text[3] = {'a', '0', 0};
  for (int i = 0; i < 3; ++i, ++text[1]) printf("%s\n", text);
}
SCENARIO(changing_string) {
  changing_string<<<1, 1>>>();
  sync_and_mark();
}

__global__ void memory_spaces() {
  __shared__ char common[3];
  common[0] = 's';
  common[1] = 'h';
  common[2] = 0;
  const char own[] = {static_cast<char>('a' + threadIdx.x), ' ', '%', 's', '\n', 0};
  __syncthreads();
  printf(own, common);
}
SCENARIO(memory_spaces) {
  memory_spaces<<<1, 3>>>();
  sync_and_mark();
}

__global__ void long_strings(const char* text) {
  printf("<%s>%d\n", text + threadIdx.x, threadIdx.x);
}
SCENARIO(long_strings) {
  const auto length = static_cast<size_t>(scenario::number(0));
  char* const text = device_array<char>(length + 1);
  MUST(cudaMemset(text, 'x', length));
  long_strings<<<1, static_cast<unsigned>(scenario::number(1))>>>(text);
  MUST(cudaDeviceSynchronize());
}

__global__ void big_frame(size_t stride) {
  volatile double values[1000];
  for (int i = 0; i < 1000; ++i) values[i] = i;
  printf("value %.0f\n", values[size_t{7} * stride]);
}
SCENARIO(big_frame) {
  big_frame<<<1, 1>>>(3);
  sync_and_mark();
}

// Needs nearly all the registers that a block of 1024 threads can have.
__global__ void many_registers(float* data) {
  constexpr size_t count = 36;
  float values[count];
  for (size_t i = 0; i < count; ++i)
    values[i] = data[i * 1024 + threadIdx.x] + static_cast<float>(i);
  if (threadIdx.x == 1023) printf("%g\n", values[1]);
  for (size_t i = 0; i < count; ++i)
    data[i * 1024 + threadIdx.x] = values[i] * values[(i + 1) % count];
}
SCENARIO(many_registers) {
  constexpr size_t threads = 1024;
  auto* const data = device_array<float>(36 * threads);
  many_registers<<<1, threads>>>(data);
  sync_and_mark();
  float last = 0;
  MUST(cudaMemcpy(&last, data + 35 * threads - 1, sizeof last, cudaMemcpyDeviceToHost));
  printf("%g\n", last);
}

__device__ int zeroed[3];
__device__ int initialised[2] = {5, 6};
__device__ __noinline__ int descend(int depth) {
  if (depth == 0) return printf("bottom\n");
  return 2 * descend(depth - 1) + descend(0 - printf("%d ", depth) + 1 + zeroed[0]) + 1;
}
__global__ void other_features() {
  zeroed[2] = -1;
  auto* const block = static_cast<int*>(malloc(sizeof(int)));
  *block = descend(2);
  printf("%d %d %d %d\n", *block, zeroed[1], zeroed[2], initialised[1]);
  free(block);
}
SCENARIO(other_features) {
  other_features<<<1, 1>>>();
  sync_and_mark();
}

// Defined in second_unit.cu, which only -rdc builds have.
__device__ void print_from_second_unit(int value);
#ifdef __CUDACC_RDC__
__global__ void two_units() {
  printf("first ");
  print_from_second_unit(static_cast<int>(threadIdx.x));
}
SCENARIO(two_units) {
  two_units<<<1, 2>>>();
  sync_and_mark();
}
#endif

__global__ void fault(int* bad) {
  printf("before fault\n");
  *bad = 1;
}
SCENARIO(fault) {
  fault<<<1, 1>>>(reinterpret_cast<int*>(8));
  sync_and_mark();
}

__global__ void trap() {
  printf("T%d ", threadIdx.x);
  printf("cut ");
  __trap();
}
SCENARIO(trap) {
  trap<<<1, 2>>>();
  sync_and_mark();
}

__global__ void failed_assert() {
  printf("before assert %d\n", threadIdx.x);
  assert(threadIdx.x == 0);
}
SCENARIO(failed_assert) {
  failed_assert<<<1, 2>>>();
  sync_and_mark();
}

__global__ void assert_in_line() {
  printf("T%d ", threadIdx.x);
  printf("x ");
  assert(threadIdx.x == 0);
}
SCENARIO(assert_in_line) {
  assert_in_line<<<1, 2>>>();
  sync_and_mark();
}

__global__ void hang(unsigned milliseconds) {
  printf("before hang\n");
  pause_ms(milliseconds);
}
SCENARIO(hang) {
  hang<<<1, 1>>>(3000);
  sync_and_mark();
}
SCENARIO(exit_while_running) { hang<<<1, 1>>>(4000); }

// Each thread prints its number on one line, by a path that depends on that number.
__global__ void divergent_flood(int* fault_at) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % 3 == 0) {
    printf("%u whole\n", i);
  } else {
    printf("%u", i);
    for (unsigned k = 0; k < i % 4; ++k) printf(" %s", &"abcdefghijklmnopqrstuvwxyz"[i % 26]);
    printf("\n");
  }
  if (fault_at != nullptr && i == gridDim.x * blockDim.x / 2) *fault_at = 1;
}
SCENARIO(divergent_flood) {
  divergent_flood<<<static_cast<unsigned>(scenario::number(0)), 200>>>(nullptr);
  MUST(cudaDeviceSynchronize());
}
SCENARIO(fault_in_flood) {
  divergent_flood<<<5000, 200>>>(reinterpret_cast<int*>(8));
  fprintf(stderr, "%d", cudaDeviceSynchronize());
}

int main(int count, char** words) { return scenario::run(count, words); }
