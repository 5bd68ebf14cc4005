// Sends the lines of bench.cu's flood through the real pipeline to stdout, under the environment's
// options: pipeline_flood LINES. The CPU time in the pipeline goes to stderr as NAME=VALUE.
#include <fmt/compile.h>

#include <ctime>
#include <string>

#include "core/pipeline.hpp"
#include "support/notice.hpp"

namespace {

double cpu_seconds() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

void flood(uint32_t lines) {
  using namespace devprint;
  constexpr uint32_t warp = 32;
  constexpr uint32_t batch = 4096;
  constexpr uint32_t block = 256;

  pipeline output;
  origin from = output.new_source(0);
  from.launch = 1;
  from.extent = wire::block_extent(block, 1, 1);
  record_list records;
  double used = 0;
  for (uint32_t first = 0; first < lines; first += batch) {
    for (uint32_t at = first; at < std::min(first + batch, lines); ++at) {
      // On a GPU, one warp seldom follows another of its block.
      const uint32_t turn = at % batch / warp;
      const uint32_t blocks = batch / block;
      const uint32_t thread = turn / blocks * warp + at % warp;
      const uint32_t index = first + turn % blocks * block + thread;
      from.block = index / block;
      records.set_origin(from);
      fmt::format_to(fmt::appender(records.text()), FMT_COMPILE("thread {} value {}.{}00000\n"),
                     index, index / 2, index % 2 * 5);
      records.end_record(thread);
    }
    used -= cpu_seconds();
    output.add(records);
    used += cpu_seconds();
  }
  output.finish();
  fmt::print(stderr, "total={}\n", used);
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  devprint::guarded([&] { flood(static_cast<uint32_t>(std::stoul(words[1]))); });
}
