#include "opencl/collector.hpp"

#include <utility>

#include "opencl/binary_store.hpp"
#include "support/catch.hpp"
#include "support/function_sink.hpp"

using namespace devprint;
using namespace devprint::opencl;

namespace {

struct rig {
  std::string written;
  test::function_sink out{[this](const line_list& lines) { written += lines.text; }};
  pipeline output{out};
  collector input{output};

  std::string deliver() {
    input.deliver();
    return std::exchange(written, {});
  }
};

rig& the_rig() { return process_local<rig>(); }

// Each '@' stands for the marker.
std::string marked(std::string_view stream) {
  std::string text;
  for (const char c : stream) text += c == '@' ? marker() : std::string_view(&c, 1);
  return text;
}

// NVIDIA's driver writes a piece for each conversion.
void add_gpu_call(uint32_t launch, uint16_t item, std::string_view text) {
  static uint64_t serial = uint64_t{1} << 32;
  for (const char piece : text) the_rig().input.add_piece({&piece, 1});
  the_rig().input.end_gpu_call(
      {uint64_t{launch} << 32, uint64_t{item} << gpu_tag::serial_bits | serial++}, "");
}

}  // namespace

TEST_CASE("a GPU's launches are told apart by their tags") {
  add_gpu_call(1, 0, "a");
  add_gpu_call(2, 0, "b");
  add_gpu_call(1, 1, "c");
  add_gpu_call(2, 0, "B\n");
  add_gpu_call(1, 1, "C\n");
  add_gpu_call(1, 0, "A\n");
  CHECK(the_rig().deliver() == "aA\nbB\ncC\n");
}

TEST_CASE("a work-group's shared line does not disturb the next group's lines") {
  the_rig().input.add_groups(marked("@0.0;0 @0.1;1 @0.0;\n@1.0;a@1.1;b@1.0;A\n@1.1;B\n"));
  CHECK(the_rig().deliver() == "0 1 \naA\nbB\n");
}

TEST_CASE("where each write is a call, even the real marker is data after its start") {
  the_rig().input.add_call(marked("@0.0;a@0.1;b"));
  CHECK(the_rig().deliver() == marked("a@0.1;b"));
}

TEST_CASE("threads that take turns keep their order") {
  constexpr int threads = 4;
  constexpr int calls = 20000;
  std::mutex turn;
  std::string expected;
  {
    std::vector<std::jthread> writers(threads);
    for (char letter = 'a'; std::jthread& each : writers) {
      each = std::jthread([&, own = letter++] {
        for (int call = 0; call < calls; ++call) {
          const std::lock_guard lock(turn);
          const std::string text = own + std::to_string(call);
          expected += text;
          the_rig().input.add_call(text);
        }
      });
    }
  }
  CHECK((the_rig().deliver() == expected));
}

TEST_CASE("threads that print at once lose nothing, and their lines are whole") {
  constexpr uint32_t threads = 8;
  constexpr uint32_t groups = 2000;
  {
    std::vector<std::jthread> writers(threads);
    for (uint32_t first = 0; std::jthread& each : writers) {
      each = std::jthread([group = first++ * groups]() mutable {
        for (const uint32_t end = group + groups; group < end; ++group) {
          for (const std::string_view text : {"<", "-", ">\n"}) {
            for (const uint16_t item : {uint16_t{0}, uint16_t{1}})
              the_rig().input.add_call({.group = group, .item = item}, text);
          }
        }
      });
    }
  }
  std::string expected;
  for (uint32_t line = 0; line < 2 * threads * groups; ++line) expected += "<->\n";
  CHECK((the_rig().deliver() == expected));
}

TEST_CASE("gaps in serial numbers are counted once, module by module") {
  constexpr uint64_t first = 1ULL << 32;
  constexpr uint64_t second = 3ULL << 32;
  loss_counter losses;
  for (const uint64_t serial : {first + 1, first, second, first + 2}) losses.add(serial);
  CHECK(losses.take_lost() == 0);
  for (const uint64_t serial : {first + 10, first + 10, second + 1, first + 9}) losses.add(serial);
  CHECK(losses.take_lost() == 6);
  losses.add(first + 11);
  CHECK(losses.take_lost() == 0);
}
