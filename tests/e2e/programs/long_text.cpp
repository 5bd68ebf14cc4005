// Prints long text through a ring, from CPU threads, and then the line "after".
//
//   long_text string|line|width BYTES
#include <sys/mman.h>

#include <cstring>
#include <string>

#include "sources/ring/ring_source.hpp"
#include "support/cpu_warp.hpp"
#include "support/notice.hpp"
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

void run(char** words) {
  auto& workers = *new drain(process_local<pipeline>());  // the clock outlives main()
  const auto ring =
      std::make_shared<ring_source>(workers, process_local<launch_table>(), nullptr, 0);
  wire::device_state state = ring->reader().initial_state();
  ring->attach();
  cpu_warp::run(1, {}, [&](unsigned) {
    print(state, words[1], std::stoul(words[2]));
    device_printf(state, "\nafter\n");
  });
  ring->finish(true);
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  guarded([&] { run(words); });
}
