// Prints the calls that format_oracle.cc has generated, each after its number: formats cases WHERE
// FILE
#include <devprint/print.hpp>
#include <fstream>

#include "anywhere.cuh"
#include "format_case.hpp"

namespace {

struct printer {
  const format_case& call;
  size_t number;

  template <class T>
  __host__ __device__ void operator()(const T& value) const {
    devprint::println("\x1e{}\x1f{}", number,
                      devprint::format(+call.format, value, call.width, call.precision));
  }
};

__global__ void print_cases(const format_case* calls, size_t count) {
  const size_t number = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (number < count) calls[number].with_value(printer{calls[number], number});
}

}  // namespace

SCENARIO(cases) {
  std::vector<format_case> calls;
  std::ifstream file(scenario::arguments().at(1), std::ios::binary);
  for (format_case next{}; file.read(reinterpret_cast<char*>(&next), sizeof next);)
    calls.push_back(next);
  if (is_on_host()) {
    for (size_t number = 0; number < calls.size(); ++number)
      calls[number].with_value(printer{calls[number], number});
    return;
  }
  format_case* copy = nullptr;
  MUST(cudaMalloc(&copy, calls.size() * sizeof *copy));
  MUST(cudaMemcpy(copy, calls.data(), calls.size() * sizeof *copy, cudaMemcpyHostToDevice));
  print_cases<<<calls.size() / 128 + 1, 128>>>(copy, calls.size());
  MUST(wait_for_device());
}

int main(int count, char** words) { return scenario::run(count, words); }
