// The program that cuda_bench.py times, with and without devprint. Results go to stderr as
// NAME=VALUE.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <devprint/channel.hpp>
#include <devprint/log.hpp>
#include <optional>
#include <thread>
#include <utility>

#include "../gpu/programs/runtime.cuh"

namespace {

using clock_type = std::chrono::steady_clock;

enum class style : uint8_t {
  plain,
  string,
  exponent,
  hex,
  padded,
  calls,
  mixed,
  row,
  one_thread,
  println,
  println_mixed,
  cout,
  cout_mixed,
  cout_statements,
  log,
  channel,
  solver,
  solver_println,
  solver_cout
};

struct sample {
  long index;
  double value;
};

template <style Style>
__global__ void flood(long lines) {
  const long index = blockIdx.x * long{blockDim.x} + threadIdx.x;
  if (index >= lines) return;
  const int i = static_cast<int>(index);
  const char* const name = i % 2 == 0 ? "even" : "a longer odd name";
  if constexpr (Style == style::plain) printf("thread %d value %f\n", i, i * 0.5);
  if constexpr (Style == style::string) printf("thread %d is %s\n", i, name);
  if constexpr (Style == style::exponent) printf("thread %d value %e\n", i, i * 0.37);
  if constexpr (Style == style::hex) printf("thread %x mask %08x\n", i, i * 2654435761U);
  if constexpr (Style == style::padded) printf("%10d|%-20s|%12.3f\n", i, name, i * 0.37);
  if constexpr (Style == style::mixed)
    printf("[%u,%u] %p %#x %.3g %c\n", blockIdx.x, threadIdx.x, name, i, 1.0 / (i + 1),
           'a' + i % 26);
  if constexpr (Style == style::calls) {
    printf("thread %d:", i);
    printf(" value %f", i * 0.5);
    printf("\n");
  }
  if constexpr (Style == style::row) printf(i % 8 == 7 ? "%d\n" : "%d ", i);
  if constexpr (Style == style::one_thread) {
    for (int line = 0; line < lines; ++line) printf("thread %d value %f\n", line, line * 0.5);
  }
}

template <style Style>
__global__ void flood_by_headers(long lines) {
  using namespace devprint;  // NOLINT(google-build-using-namespace)
  const long index = blockIdx.x * long{blockDim.x} + threadIdx.x;
  if (index >= lines) return;
  const int i = static_cast<int>(index);
  const void* const name = i % 2 == 0 ? "even" : "a longer odd name";
  const auto letter = static_cast<char>('a' + i % 26);
  if constexpr (Style == style::println) println("thread {} value {:f}", i, i * 0.5);
  if constexpr (Style == style::println_mixed)
    println("[{},{}] {} {:#x} {:.3g} {}", blockIdx.x, threadIdx.x, name, i, 1.0 / (i + 1), letter);
  if constexpr (Style == style::cout) cout << "thread " << i << " value " << i * 0.5 << endl;
  if constexpr (Style == style::cout_mixed)
    cout << '[' << blockIdx.x << ',' << threadIdx.x << "] " << name << ' ' << showbase << hex << i
         << ' ' << setprecision(3) << 1.0 / (i + 1) << ' ' << letter << endl;
  if constexpr (Style == style::cout_statements) {
    cout << "thread " << i << ':';
    cout << " value " << i * 0.5;
    cout << endl;
  }
  const double residual = 1.0 / (i + 1);
  const char* const verdict = i % 3 != 0 ? "converged" : "diverged";
  if constexpr (Style == style::solver)
    printf("cell %8ld |r|=%.3e %-9s\n", index, residual, verdict);
  if constexpr (Style == style::solver_println)
    println("cell {:8} |r|={:.3e} {:9}", index, residual, verdict);
  if constexpr (Style == style::solver_cout)
    cout << "cell " << setw(8) << index << " |r|=" << scientific << setprecision(3) << residual
         << ' ' << left << setw(9) << verdict << endl;
  if constexpr (Style == style::log)
    log_info("cell {:8} |r|={:.3e} {:9}", index, residual, verdict);
  if constexpr (Style == style::channel) channel<sample>("samples").send({index, i * 0.5});
}

void launch(const std::string& name, long lines) {
  static const std::map<std::string, void (*)(long)> kernels = {
      {"plain", flood<style::plain>},
      {"string", flood<style::string>},
      {"exponent", flood<style::exponent>},
      {"hex", flood<style::hex>},
      {"padded", flood<style::padded>},
      {"calls", flood<style::calls>},
      {"mixed", flood<style::mixed>},
      {"row", flood<style::row>},
      {"one_thread", flood<style::one_thread>},
      {"println", flood_by_headers<style::println>},
      {"println_mixed", flood_by_headers<style::println_mixed>},
      {"cout", flood_by_headers<style::cout>},
      {"cout_mixed", flood_by_headers<style::cout_mixed>},
      {"cout_statements", flood_by_headers<style::cout_statements>},
      {"log", flood_by_headers<style::log>},
      {"solver", flood_by_headers<style::solver>},
      {"solver_println", flood_by_headers<style::solver_println>},
      {"solver_cout", flood_by_headers<style::solver_cout>},
      {"channel", flood_by_headers<style::channel>}};
  if (name == "one_thread") return kernels.at(name)<<<1, 1>>>(lines);
  kernels.at(name)<<<static_cast<unsigned>(lines / 256 + 1), 256>>>(lines);
}

double seconds_since(clock_type::time_point start) {
  return std::chrono::duration<double>(clock_type::now() - start).count();
}

rusage usage() {
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  return used;
}

double cpu_seconds() {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace

// time STYLE LINES REPEATS FIFO_MIB: medians, from a launch until its text is written.
SCENARIO(time) {
  const std::string& name = scenario::arguments().at(0);
  if (scenario::number(3) != 0)
    MUST(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, scenario::number(3) << 20));
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  MUST(cudaEventCreate(&start));
  MUST(cudaEventCreate(&stop));
  launch(name, 0);
  MUST(cudaDeviceSynchronize());
  long received = 0;
  std::optional<devprint::subscription> subscribed;
  if (name == "channel")
    subscribed.emplace(devprint::channel<sample>("samples").subscribe(
        [&](const sample& got) { received += got.index + 1; }));

  const long lines = scenario::number(1);
  const bool time_kernel = lines > 1;  // the events would be most of a round trip
  std::vector<double> totals;
  std::vector<double> kernels;
  for (long repeat = scenario::number(2); repeat > 0; --repeat) {
    const auto began = clock_type::now();
    if (time_kernel) MUST(cudaEventRecord(start));
    launch(name, lines);
    if (time_kernel) MUST(cudaEventRecord(stop));
    MUST(cudaDeviceSynchronize());
    fflush(stdout);
    totals.push_back(seconds_since(began));
    if (subscribed) MUST(std::exchange(received, 0) - lines * (lines + 1) / 2);
    float milliseconds = 0;
    if (time_kernel) MUST(cudaEventElapsedTime(&milliseconds, start, stop));
    kernels.push_back(milliseconds / 1000.0);
  }
  fprintf(stderr, "total=%g kernel=%g peak_mib=%ld\n", median(totals), median(kernels),
          usage().ru_maxrss / 1024);
}

// The share of a core that is used after a flood is over.
SCENARIO(idle) {
  launch("plain", 20000);
  MUST(cudaDeviceSynchronize());
  usleep(300000);
  const auto began = clock_type::now();
  const double used = cpu_seconds();
  std::this_thread::sleep_for(std::chrono::seconds(3));
  fprintf(stderr, "cores=%g\n", (cpu_seconds() - used) / seconds_since(began));
}

int main(int count, char** words) { return scenario::run(count, words); }
