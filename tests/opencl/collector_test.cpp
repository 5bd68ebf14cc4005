#include "opencl/collector.hpp"

#include "opencl/binary_store.hpp"
#include "support/catch.hpp"

using namespace devprint;
using namespace devprint::opencl;

namespace {

struct rig {
  std::string written;
  pipeline output{[this](stream, std::string_view text, origin_runs) { written += text; },
                  grouping_mode::thread};
  collector input{output};

  // Each '@' stands for the marker. NVIDIA's driver writes a piece for each conversion.
  std::string deliver(std::string_view stream, framing unit) {
    std::string text;
    for (const char c : stream) text += c == '@' ? marker() : std::string_view(&c, 1);
    const size_t piece = unit == framing::device_piece ? 3 : text.size();
    for (size_t at = 0; at < text.size(); at += piece) input.add(text.substr(at, piece), unit);
    input.deliver();
    return std::exchange(written, {});
  }
};

rig& the_rig() { return process_local<rig>(); }

}  // namespace

TEST_CASE("a GPU's launches are told apart by their tags") {
  CHECK(the_rig().deliver("@100000000.0;a@200000000.0;b@100000000.1;c@200000000.0;B\n"
                          "@100000000.1;C\n@100000000.0;A\n",
                          framing::device_piece) == "aA\nbB\ncC\n");
}

TEST_CASE("a work-group's shared line does not disturb the next group's lines") {
  CHECK(the_rig().deliver("@0.0;0 @0.1;1 @0.0;\n@1.0;a@1.1;b@1.0;A\n@1.1;B\n",
                          framing::whole_groups) == "0 1 \naA\nbB\n");
}

TEST_CASE("where each write is a call, even the real marker is data after its start") {
  CHECK(the_rig().deliver("@0.0;a@0.1;b", framing::host_call) ==
        "a" + std::string(marker()) + "0.1;b");
}

TEST_CASE("gaps in serial numbers are counted once, module by module") {
  constexpr uint64_t first = 1ULL << 32;
  constexpr uint64_t second = 3ULL << 32;
  loss_counter losses;
  for (const uint64_t serial : {first + 1, first, second, first + 2}) losses.add(serial);
  CHECK(losses.take_lost() == 0);
  for (const uint64_t serial : {first + 10, second + 1, first + 9}) losses.add(serial);
  CHECK(losses.take_lost() == 6);
  losses.add(first + 11);
  CHECK(losses.take_lost() == 0);
}
