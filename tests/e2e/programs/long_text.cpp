// Prints long text through the CUDA ring, from CPU threads, and then the line "after".
//
//   long_text string|line|width BYTES
#include <sys/mman.h>

#include <cstring>
#include <string>

#include "sources/ring/drain.hpp"
#include "support/cpu_warp.hpp"
#include "support/process_local.hpp"

namespace {

using namespace devprint;
using test::cpu_warp;
using test::device_printf;

// In shared memory, which a cap on data does not count: a GPU's would not be the host's either.
const char* device_string(size_t size) {
  void* const memory =
      mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return static_cast<const char*>(std::memset(memory, 'x', size));
}

void print(wire::device_state& state, std::string_view kind, size_t size) {
  if (kind == "string") device_printf(state, "%s", device_string(size));
  if (kind == "width") device_printf(state, "%*d", static_cast<int>(size), 1);
  constexpr int piece = 10'000;
  for (size_t done = 0; kind == "line" && done < size; done += piece)
    device_printf(state, "%*d", piece, 1);
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  const auto ring = std::make_shared<cuda::ring_reader>(1);
  wire::device_state state = ring->initial_state();
  auto& output = process_local<pipeline>();
  cuda::drain workers(output);
  workers.attach(ring);
  cpu_warp::run(1, {}, [&](unsigned) {
    print(state, words[1], std::stoul(words[2]));
    device_printf(state, "\nafter\n");
  });
  workers.catch_up(ring, cuda::writers::finished);
  output.settle([](const block_id&) { return launch_state::finished; });
}
