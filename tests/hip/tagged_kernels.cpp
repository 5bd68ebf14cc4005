// The device headers as HIP builds them, with the CPU for the GPU and ROCm's real formatter behind
// printf: tagged_kernels SCENARIO
#include <devprint/wire_tag.hpp>

#include <cstring>
#include <string_view>
#include <thread>
#include <vector>

#include "../gpu/programs/scenario.hpp"
#include "hip/rocm_driver.hpp"

namespace {

devprint::wire::place here{1, 0, 0, 0, 0};

void device_printf(std::initializer_list<std::string_view> strings) {
  std::vector<uint64_t> message = {0};
  for (const std::string_view text : strings) rocm_append_text(message, text);
  rocm_hostcall(message.data(), message.size());
}

struct through_rocm {
  static bool wants(devprint::wire::label /*label*/) { return true; }
  static void send(const devprint::wire::outgoing_chunk& chunk) {
    static const bool has_complained = (device_printf({DEVPRINT_MISSING_LIBRARY}), true);
    char tag[devprint::wire::max_tag_bytes];
    here.site = chunk.site;
    make_tag(here, chunk.words, tag);
    if (has_complained) device_printf({DEVPRINT_TAG_FORMAT, tag});
  }
};

// Each step is taken by all the threads of a 2 by 2 block before the next.
template <class... Steps>
void kernel(Steps... steps) {
  const auto take = [](auto step) {
    for (uint64_t thread = 0; thread < 4; ++thread) {
      here.extent_and_thread = devprint::wire::block_extent(2, 2, 1) | thread << 32;
      step(static_cast<int>(thread));
    }
  };
  rocm_launch();
  ++here.launch;
  (take(steps), ...);
}

}  // namespace

#define DEVPRINT_TEST_TRANSPORT through_rocm
#include <devprint/channel.hpp>
#include <devprint/detail/printf_message.hpp>
#include <devprint/log.hpp>

using devprint::cout;
using devprint::detail::send_printf;

SCENARIO(lines) {
  const std::string long_text(1000, 'x');
  kernel([](int thread) { devprint::print("T{}:", thread); },
         [](int thread) {
           send_printf(" %4s %.1f %c %zu", "ab", 0.5F * static_cast<float>(thread), 'c',
                       sizeof thread);
         },
         [](int thread) { cout << devprint::hex << ' ' << 10 + thread << '\n'; },
         [&](int thread) { cout << long_text.c_str() << 10 + thread << devprint::endl; });
  kernel([](int thread) { send_printf("%d ", thread); },
         [](int thread) { send_printf(thread == 0 ? "\n" : ""); });
  device_printf({"plain %s\n", "\036devprint1"});
  rocm_sync();
  scenario::mark("synced");
}

SCENARIO(shared_then_own) {
  kernel([](int thread) { devprint::print("{} ", thread); },
         [](int thread) { send_printf(thread == 0 ? "\n" : ""); },
         [](int thread) { devprint::println("thread {} done", thread); });
  rocm_sync();
}

SCENARIO(earlier_headers) {
  rocm_launch();
  device_printf({DEVPRINT_MISSING_LIBRARY});
  const std::string tag = DEVPRINT_TAG_FAMILY "1" + std::string(50, '\x80');
  for (int call = 0; call < 3; ++call) device_printf({DEVPRINT_TAG_FORMAT, tag});
  device_printf({"plain\n"});
  rocm_sync();
}

SCENARIO(logs) {
#line 7
  kernel([](int thread) { devprint::log_warn("{}", thread); },
         [](int /*thread*/) { devprint::log_debug("detail"); });
  rocm_sync();
}

SCENARIO(channel) {
  const devprint::channel<int> numbers("numbers");
  int total = 0;
  const auto subscribed = numbers.subscribe([&](int value) { total += value; });
  kernel([&](int thread) { numbers.send(10 + thread); });
  rocm_sync();
  printf("%d\n", total);
}

SCENARIO(other_stream) {
  kernel([](int thread) { cout << thread; });
  rocm_sync_other_stream();
  scenario::mark("other stream");
  rocm_sync();
  scenario::mark("synced");
}

SCENARIO(no_sync) {
  rocm_launch();
  here.extent_and_thread = 0;
  cout << "dots...";
  std::this_thread::sleep_for(std::chrono::seconds(1));
  scenario::mark("later");
}

int main(int count, char** words) { return scenario::run(count, words); }
