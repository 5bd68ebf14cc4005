#include "opencl/nvidia.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "opencl/collector.hpp"
#include "opencl/nvidia_stand_in.hpp"
#include "support/catch.hpp"
#include "support/function_sink.hpp"
#include "support/read_file.hpp"

using namespace devprint;
using namespace devprint::opencl;

namespace {

using text_list = std::vector<std::string>;

uint64_t serial = uint64_t{1} << 32;

void print_tag(uint64_t group, uint64_t item) {
  print_piece(gpu_tag::conversions[0], uint64_t{1} << 32 | group);
  print_piece(gpu_tag::conversions[1], item << gpu_tag::serial_bits | serial++);
}

// Each is led by its group and work-item.
text_list lines_of(void (*print)()) {
  REQUIRE(tap_nvidia());
  print_rest("");  // as the probe does
  text_list lines;
  const auto keep = [&](std::string_view text, const origin& from) {
    lines.push_back(
        fmt::format("{}.{} {}", from.block, from.thread, text.substr(0, text.find('\n'))));
  };
  test::function_sink diverted([&](const line_list& some) { test::for_each_line(some, keep); },
                               true);
  process_local<pipeline>().divert_lines(&diverted);
  print();
  process_local<collector>().deliver();
  process_local<pipeline>().divert_lines(nullptr);
  return lines;
}

}  // namespace

TEST_CASE("the driver's pieces are joined by the tags that lead them") {
  const auto print = [] {
    for (const char* end : {";", "\n"}) {
      for (const int item : {0, 1023}) {
        print_tag(5, static_cast<uint64_t>(item));
        print_piece("<%d", item);
        print_rest(end);
      }
    }
  };
  CHECK(lines_of(print) == text_list{"5.0 <0;<0", "5.1023 <1023;<1023"});
}

TEST_CASE("a tag lasts to the end of its call, and no further") {
  const auto print = [] {
    print_tag(0, 1);
    print_rest("");
    print_tag(0, 2);
    print_piece("%s", "one\n");
    print_piece("%s", "two");
    print_rest("\n");
    print_rest("untagged\n");
  };
  CHECK(lines_of(print) ==
        text_list{"0.2 one", "0.2 two", fmt::format("{}.-1 untagged", origin::nobody)});
}

TEST_CASE("a tag outlasts a percent sign") {
  const auto print = [] {
    print_tag(0, 0);
    print_rest("5%");
    print_piece(" of %d", 10);
    print_rest("");
    print_tag(0, 1);
    print_rest("other\n");
    print_tag(0, 0);
    print_rest(" is stray%");
    print_tag(0, 0);
    print_rest("\n");
  };
  CHECK(lines_of(print) == text_list{"0.0 5% of 10 is stray%", "0.1 other"});
}

TEST_CASE("the calls of two contexts do not split each other") {
  const auto print = [] {
    print_piece("first %s", "context");
    std::jthread([] {
      print_piece("second %s", "context");
      print_rest("\n");
      process_local<collector>().deliver();
    }).join();
    print_rest("\n");
  };
  const auto line = [](const char* text) { return fmt::format("{}.-1 {}", origin::nobody, text); };
  CHECK(lines_of(print) == text_list{line("second context"), line("first context")});
}

TEST_CASE("the driver's own messages wait for no call") {
  CHECK(lines_of([] { print_message(1); }) ==
        text_list{fmt::format("{}.-1 message 1", origin::nobody)});
}

TEST_CASE("data that spells a tag's conversion is text") {
  const auto print = [] {
    print_tag(0, 0);
    print_piece("%s", std::string(gpu_tag::conversions[1]).c_str());
    print_piece("%lx", 255UL);
    print_rest("\n");
  };
  CHECK(lines_of(print) == text_list{fmt::format("0.0 {}ff", gpu_tag::conversions[1])});
}

TEST_CASE("each overflow is reported, though it is like the one before") {
  const int messages = memfd_create("stderr", 0);
  const int saved = dup(STDERR_FILENO);
  dup2(messages, STDERR_FILENO);
  std::string expected;
  for (int launch = 0; launch < 40; ++launch) {
    lines_of([] {
      serial += 5;
      print_tag(0, 0);
      print_rest("\n");
    });
    expected +=
        "devprint: OpenCL output was lost: the driver's printf buffer overflowed by about 5 "
        "calls\n";
  }
  dup2(saved, STDERR_FILENO);
  CHECK(read_file(fmt::format("/proc/self/fd/{}", messages)) == expected);
  close(saved);
  close(messages);
}
