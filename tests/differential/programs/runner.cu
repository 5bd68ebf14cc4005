// Runs generated kernels through the driver API. Each scenario's argument is a file of launches,
// one to a line: MODULE KERNEL BLOCKS THREADS ROUNDS, with the module's path in quotes.
#include <fstream>
#include <iomanip>
#include <numeric>

#include "measure.cuh"

namespace {

constexpr size_t most_threads = 1 << 17;

struct launch {
  std::string kernel;
  CUfunction function = nullptr;
  unsigned blocks = 0;
  unsigned threads = 0;
  unsigned rounds = 0;
  unsigned* results = nullptr;

  void start(int printing) {
    static const auto launch_kernel = DRIVER(cuLaunchKernel);
    void* arguments[] = {static_cast<void*>(&results), &printing, &rounds};
    scenario::require_zero(
        launch_kernel(function, blocks, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr),
        kernel.c_str());
  }

  [[nodiscard]] size_t all_threads() const { return size_t{blocks} * threads; }

  [[nodiscard]] int attribute(CUfunction_attribute which) const {
    int value = 0;
    MUST(DRIVER(cuFuncGetAttribute)(&value, which, function));
    return value;
  }
};

void for_each_launch(void (*run)(launch&)) {
  MUST(cudaDeviceSetLimit(cudaLimitStackSize, 4096));  // for the kernels that recurse
  MUST(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 64 << 20));
  launch next;
  next.results = device_array<unsigned>(2 * most_threads);
  std::ifstream file(scenario::arguments().at(0));
  std::string module;
  while (file >> std::quoted(module) >> next.kernel >> next.blocks >> next.threads >> next.rounds) {
    MUST(next.all_threads() > most_threads);
    next.function = function_in(module, next.kernel);
    run(next);
  }
}

void print_and_report(launch& one) {
  printf("[launching %s]\n", one.kernel.c_str());  // stays in stdio's buffer
  one.start(1);
  scenario::require_zero(cudaDeviceSynchronize(), one.kernel.c_str());
  scenario::mark("synced");
  const size_t count = one.all_threads();
  const std::vector<unsigned> splits = copy_to_host(one.results + count, count);
  dprintf(STDOUT_FILENO, "[results=%lx splits=places:%x,digest:%lx registers=%d local_bytes=%d]\n",
          digest(copy_to_host(one.results, count)),
          std::accumulate(splits.begin(), splits.end(), 0U, std::bit_or()), digest(splits),
          one.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
          one.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
}

void time_silently(launch& one) {
  dprintf(STDOUT_FILENO, "%f\n", best_microseconds([&] { one.start(0); }));
}

}  // namespace

SCENARIO(print) { for_each_launch(print_and_report); }

// FILE MIB. Answers each line as it arrives, with a time in microseconds. It first takes that much
// memory, which moves all that is allocated later.
SCENARIO(time) {
  device_array<char>(scenario::number(1) << 20);
  for_each_launch(time_silently);
}

int main(int count, char** words) { return scenario::run(count, words); }
