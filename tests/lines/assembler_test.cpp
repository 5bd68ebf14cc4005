#include "assemble/assembler.hpp"

#include <malloc.h>

#include <algorithm>
#include <map>
#include <random>
#include <sstream>
#include <utility>

#include "support/catch.hpp"

namespace devprint {
namespace {

using namespace std::chrono_literals;

struct printer {
  explicit printer(const assembler::limits& most = {})
      : lines(
            [this](record_list& written, const late_records& rest) {
              if (rest) rest(written);
              text += written.all_text();
              written.clear();
            },
            most) {}

  // As from a source that does not know which lanes make a call together.
  void print(uint32_t thread, std::string_view call, uint64_t block = 0, uint64_t launch = 1) {
    record_list records;
    records.set_origin({.launch = launch, .block = block, .source = 1});
    append(records.text(), call);
    records.end_record(thread);
    lines.add(records);
  }

  // Three threads one after another, with their number in place of '#'.
  void all_print(std::string_view call, uint64_t block = 0, uint64_t launch = 1) {
    for (uint32_t thread = 0; thread < 3; ++thread)
      print(thread, numbered(call, thread), block, launch);
  }

  // Likewise as one call by some lanes of a warp.
  void call(lane_mask lanes, std::string_view format, uint64_t block = 0, uint64_t launch = 1) {
    record_list records;
    records.set_origin({.launch = launch,
                        .block = block,
                        .source = 1,
                        .site = std::hash<std::string_view>()(format)});
    records.begin_call(0);
    for_each_lane(lanes, [&](uint32_t lane) {
      append(records.text(), numbered(format, lane));
      records.end_record(lane);
    });
    lines.add(records);
  }

  static std::string numbered(std::string_view format, uint32_t thread) {
    std::string call(format);
    std::ranges::replace(call, '#', static_cast<char>('0' + thread));
    return call;
  }

  void wait(std::chrono::milliseconds time) {
    for (; time > 0ms; time -= 10ms) lines.tick(10ms);
  }

  const std::string& settle(launch_state state = launch_state::finished) {
    lines.settle([=](uint16_t, uint64_t) { return state; });
    return text;
  }

  std::string text;
  assembler lines;
};

constexpr assembler::limits small{.text_memory = 64 << 10, .groups = 500, .open_warps = 100};

TEST_CASE("each thread's calls join into a line, with no sync") {
  printer out;
  out.all_print("T#:");
  out.all_print(" #");
  CHECK(out.text.empty());
  out.all_print("\n");
  CHECK(out.text == "T0: 0\nT1: 1\nT2: 2\n");
  CHECK_FALSE(out.lines.holds_lines());
}

TEST_CASE("a stream's text stays together past its newlines, and is never a shared line") {
  printer out;
  record_list records;
  records.set_origin({.launch = 1, .block = 0, .source = 1});
  const auto add = [&](uint32_t thread, std::string_view text, ending end) {
    append(records.text(), text);
    records.end_record(thread, end);
  };
  add(0, "a\n", ending::open);
  add(1, "x", ending::open);
  add(2, "1", ending::open);
  add(0, "b", ending::open);
  add(1, "y", ending::open);
  add(0, "", ending::closed);
  add(2, "2", ending::open);
  out.lines.add(records);
  CHECK(out.settle() == "a\nbxy12");
}

TEST_CASE("lines that threads share keep arrival order") {
  printer out;
  for (int row = 0; row < 2; ++row) {
    out.all_print("# ");
    out.print(0, "\n");
  }
  CHECK(out.settle() == "0 1 2 \n0 1 2 \n");
}

TEST_CASE("a line can be shared across blocks and kernels") {
  printer out;
  out.print(0, "a ", 0);
  out.print(0, "b ", 1);
  out.print(0, "\n", 0, 2);
  CHECK(out.settle() == "a b \n");
}

TEST_CASE("one fragment does not make the lines of many threads shared") {
  printer out;
  out.print(0, "open|", 1);
  out.all_print("T#:");
  out.all_print(" ok\n");
  CHECK(out.settle() == "open|T0: ok\nT1: ok\nT2: ok\n");
}

TEST_CASE("a last fragment does not disturb the lines before it") {
  printer out;
  out.all_print("T#:");
  out.all_print(" ok\n");
  out.print(0, "done");
  CHECK(out.settle() == "T0: ok\nT1: ok\nT2: ok\ndone");
}

TEST_CASE("threads may begin their lines with the newline") {
  printer out;
  for (const char* label : {"\na#", "\nb#"}) {
    out.all_print(label);
    out.all_print("=#");
  }
  CHECK(out.settle() == "\na0=0\na1=1\na2=2\nb0=0\nb1=1\nb2=2");
}

TEST_CASE("after a fault, text is grouped by thread") {
  printer out;
  out.all_print("T#");
  out.all_print(" cut ");
  CHECK(out.settle(launch_state::faulted) == "T0 cut T1 cut T2 cut ");
}

TEST_CASE("a lone open line is shown and continued in place") {
  printer out;
  out.print(0, ".");
  out.wait(20ms);
  CHECK(out.text == ".");
  out.wait(10s);
  out.print(0, ".");
  out.wait(10ms);
  CHECK(out.text == "..");
  out.print(1, "other\n");
  out.wait(1s);
  out.print(0, "done\n");
  CHECK(out.text == "..done\nother\n");
}

TEST_CASE("open lines are given up once their launch has been silent for 3 s") {
  printer out;
  out.all_print("# ");
  out.print(0, "\n");
  out.wait(2990ms);
  CHECK(out.text.empty());
  out.wait(20ms);
  CHECK(out.text == "0 1 2 \n");
}

TEST_CASE("a thread that pauses keeps its line, and the others' lines do not wait for it") {
  printer out;
  const bool is_in_step = GENERATE(false, true);
  out.call(is_in_step ? 0b1111 : 1, "T#:");
  out.call(0b1110, " ok\n");
  std::string wanted = is_in_step ? "T1: ok\nT2: ok\nT3: ok\n" : " ok\n ok\n ok\n";
  for (int second = 0; second < 30; ++second) {
    out.call(2, "tick");
    out.call(2, "\n");
    out.wait(40ms);
    REQUIRE(out.text == (wanted += "tick\n"));
    out.wait(960ms);
  }
  out.call(1, " late\n");
  CHECK(out.text == wanted + "T0: late\n");
}

TEST_CASE("a slow shared line is never overtaken by its own end") {
  printer out;
  const bool has_bare_newline = GENERATE(false, true);
  std::string wanted;
  for (int row = 0; row < 20; ++row) {
    out.call(has_bare_newline ? 0b1111 : 0b0111, "# ");
    out.call(0b1000, has_bare_newline ? "\n" : "# \n");
    wanted += "0 1 2 3 \n";
    out.wait(500ms);
    out.settle(launch_state::unfinished);
  }
  CHECK(out.settle() == wanted);
}

TEST_CASE("nothing waits over 10 s for a line that is shown") {
  printer out;
  out.print(0, "header: ");
  out.wait(20ms);
  for (int second = 0; second < 10; ++second) {
    REQUIRE(out.text == "header: ");
    out.print(1, "x\n");
    out.wait(1010ms);
  }
  CHECK(out.text == "header: x\nx\nx\nx\nx\nx\nx\nx\nx\nx\n");
}

TEST_CASE("another launch's lines do not wait for open ones, unless they may be their end") {
  printer out;
  out.call(3, "T#:");
  const int lines = GENERATE(1, 4);
  for (int line = 0; line < lines; ++line) out.call(1, "x\n", 0, 2);
  out.wait(40ms);
  CHECK(out.text == (lines == 1 ? "" : "x\nx\nx\nx\n"));
}

TEST_CASE("a shared line is not overtaken by a launch that may have come after its own") {
  printer out;
  out.call(15, "# ");
  out.call(1, "\n");
  out.call(3, "next #\n", 0, 2);
  out.wait(100ms);
  CHECK(out.settle() == "0 1 2 3 \nnext 0\nnext 1\n");
}

TEST_CASE("what one thread adds to another's line stays there, however slow the kernel") {
  printer out;
  for (const uint32_t lane : {5U, 3U}) {
    out.call(1, "bad:");
    out.call(only_lane(lane), " #");
    out.call(1, "\n");
    out.call(1, "residual\n");
    out.wait(100ms);
  }
  CHECK(out.settle() == "bad: 5\nresidual\nbad: 3\nresidual\n");
}

TEST_CASE("a line with only spaces or colours after its newline keeps its place, and is prompt") {
  printer out;
  const std::string header = GENERATE("header\n ", "header\n\r", "\033[1mheader\n\033[0m");
  out.call(1, header);
  out.call(6, "T#\n");
  out.wait(40ms);
  CHECK(out.text == header + "T1\nT2\n");
}

TEST_CASE("rows that any of their calls can begin stay whole") {
  std::mt19937 random(GENERATE(range(1U, 21U)));
  printer out;
  std::array<int, 4> printed{};
  for (int left = 4 * 4 * 13; left > 0;) {
    const size_t block = random() % printed.size();
    if (printed[block] == 4 * 13) continue;
    out.call(1, ++printed[block] % 13 == 0 ? "\n" : &"x\0."[random() % 2 * 2], block);
    --left;
  }
  std::istringstream text(out.settle());
  for (std::string line; std::getline(text, line);) REQUIRE(line.size() == 12);
}

TEST_CASE("fragments flow where each block is a launch, and no wait ends any") {
  printer out(small);
  std::string wanted;
  for (uint64_t block = 0; block < 5000; ++block) {
    out.print(0, std::to_string(block) + " ", block, origin::not_a_launch | block);
    wanted += std::to_string(block) + " ";
  }
  CHECK(out.text.size() > wanted.size() - 5 * small.open_warps - 10);
  CHECK((out.settle() == wanted));
}

TEST_CASE("a shared line ends where its threads' own lines begin, whichever warp is first") {
  printer out;
  const uint64_t first = GENERATE(0U, 1U);
  for (const uint64_t block : {0U, 1U}) out.call(3, "# ", block);
  out.call(1, "\n");
  for (const uint64_t block : {first, 1 - first}) {
    out.call(3, "T#:", block);
    out.call(3, " ok\n", block);
  }
  CHECK(out.text == "0 1 0 1 \nT0: ok\nT1: ok\nT0: ok\nT1: ok\n");
}

TEST_CASE("a launch that is known to have ended leaves no line open for its next replay") {
  printer out;
  record_list records;
  for (int replay = 0; replay < 2; ++replay) {
    for (const uint64_t launch : {6U, 7U}) {
      records.set_origin({.launch = launch, .block = 0, .source = 1});
      records.follow_launch(13 - launch);
      append(records.text(), launch == 6 ? "step\nvalues: " : "1 2\n");
      records.end_record(0);
    }
  }
  out.lines.add(records);
  CHECK(out.text == "step\nvalues: 1 2\nstep\nvalues: 1 2\n");
}

TEST_CASE("slow lines that overlap one after another stay whole") {
  printer out;
  out.print(0, "a");
  out.print(0, "x\n", 1);
  out.wait(1900ms);
  out.print(1, "b");
  out.print(0, "A\n");
  out.wait(1900ms);
  out.print(1, "B\n");
  CHECK(out.text == "aA\nx\nbB\n");
}

TEST_CASE("a sync closes only the launches that it proves finished") {
  printer out;
  out.all_print("T#:", 0, 1);
  out.all_print("# ", 0, 2);
  out.print(0, "whole\n", 0, 3);
  out.print(1, "open", 0, 3);
  out.lines.settle([](uint16_t, uint64_t launch) {
    return launch == 2 ? launch_state::finished : launch_state::unfinished;
  });
  CHECK(out.text == "0 1 2 whole\n");
  out.all_print(" end\n", 0, 1);
  CHECK(out.settle() == "0 1 2 whole\nT0: end\nT1: end\nT2: end\nopen");
}

TEST_CASE("at the memory cap, whole lines overtake an open one") {
  printer out(small);
  out.print(0, "slow");
  out.print(1, "slower");
  for (int line = 0; line < 10000; ++line) out.print(0, "x\n", 1);
  CHECK(out.text.size() > 15000);
  out.print(0, " end\n");
  out.print(1, " end\n");
  CHECK(out.text.find("slow end\nslower end\n") != std::string::npos);
}

TEST_CASE("beyond the memory cap, lines spill and stay whole") {
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  printer out(small);
  const bool is_in_step = GENERATE(false, true);
  const auto print = [&](std::string_view call, uint64_t block) {
    is_in_step ? out.call(7, call, block) : out.all_print(call, block);
  };
  const size_t before = allocated();
  for (int call = 0; call < 300; ++call) {
    for (uint64_t block = 0; block < 20; ++block) print(std::string(300, '#'), block);
  }
  CHECK(allocated() - before < 4 * small.text_memory);
  std::string expected;
  for (uint64_t block = 0; block < 20; ++block) {
    print("\n", block);
    for (const char thread : {'0', '1', '2'}) expected += std::string(90000, thread) + "\n";
  }
  CHECK((out.text == expected));
}

TEST_CASE("lines that are too long to join in memory stay whole") {
  printer out(small);
  const size_t size = GENERATE(1U << 20, 3U << 20);
  for (int call = 0; call < 2; ++call) out.call(7, std::string(size, '#'));
  out.call(7, "\n");
  std::string expected;
  for (const char thread : {'0', '1', '2'}) expected += std::string(2 * size, thread) + "\n";
  CHECK((out.text == expected));
}

TEST_CASE("with no file to spill to, no text is lost") {
  setenv("TMPDIR", "/no/such/folder", 1);  // NOLINT(concurrency-mt-unsafe)
  printer out(small);
  for (int call = 0; call < 1000; ++call) out.call(3, std::string(300, '#'));
  unsetenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  CHECK(out.text.size() > 400'000);
  CHECK(out.settle().size() == 600'000);
}

TEST_CASE("at the memory cap, a shared flood flows in arrival order") {
  printer out(small);
  std::string expected;
  const uint64_t blocks = GENERATE(1U, 5000U);
  for (uint64_t row = 0; row < 20000; ++row) {
    out.all_print("# ", row * blocks / 20000);
    out.print(0, "\n", row * blocks / 20000);
    expected += "0 1 2 \n";
  }
  CHECK(out.text.size() > expected.size() / 2);
  CHECK((out.settle() == expected));
}

TEST_CASE("in any interleaving, every line arrives whole, once and in its thread's order") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  constexpr uint32_t threads = 60;
  printer out({.text_memory = GENERATE(size_t{8} << 10, size_t{64} << 20)});
  std::vector<std::vector<std::string>> expected(threads);
  std::vector<std::string> open(threads);
  const auto print = [&](uint32_t thread, bool ends) {
    const std::string call = (open[thread].empty() ? std::to_string(thread) : "") + " " +
                             std::string(random() % 200, 'x');
    out.print(thread % 20, call + (ends ? "\n" : ""), thread / 20);
    open[thread] += call;
    if (ends) expected[thread].push_back(std::exchange(open[thread], {}));
  };
  for (int call = 0; call < 20000; ++call) {
    print(static_cast<uint32_t>(random() % threads), random() % 3 == 0);
    if (random() % 500 == 0) out.settle(launch_state::unfinished);
  }
  for (uint32_t thread = 0; thread < threads; ++thread) print(thread, true);

  std::vector<std::vector<std::string>> found(threads);
  std::istringstream text(out.text);
  for (std::string line; std::getline(text, line);) found.at(std::stoul(line)).push_back(line);
  CHECK((found == expected));
}

TEST_CASE("ragged rows stay whole, however their lanes part and meet") {
  std::mt19937 random(GENERATE(range(1U, 9U)));
  constexpr uint32_t lanes = 8;
  constexpr uint64_t blocks = 3;
  const std::array<std::string_view, 4> steps = {"#:", " a#", " b#", "\n"};
  printer out({.text_memory = 8 << 10});
  std::array<std::array<size_t, lanes>, blocks> next{};  // each thread's step
  std::map<std::string, int> wanted;
  std::array<std::array<std::string, lanes>, blocks> open;
  const auto step = [&](uint64_t block, size_t which, lane_mask chosen) {
    lane_mask ready = 0;
    for_each_lane(chosen, [&](uint32_t lane) {
      if (next[block][lane] != which) return;
      ready |= only_lane(lane);
      open[block][lane] += printer::numbered(steps[which], lane);
      next[block][lane] = which == 3 ? 0 : std::clamp<size_t>(which + random() % 3, 1, 3);
      if (which == 3) ++wanted[std::exchange(open[block][lane], {})];
    });
    out.call(ready, steps[which], block);
  };
  for (int call = 0; call < 5000; ++call) {
    step(random() % blocks, random() % steps.size(), random() % 256);
    if (random() % 100 == 0) out.wait(30ms);
    if (random() % 200 == 0) out.settle(launch_state::unfinished);
  }
  for (uint64_t round = 0; round < 100 * blocks * 3; ++round)
    step(round % blocks, 1 + round / blocks % 3, 255);

  std::map<std::string, int> found;
  std::istringstream text(out.text);
  for (std::string line; std::getline(text, line);) ++found[line + "\n"];
  CHECK((found == wanted));
}

TEST_CASE("whatever is printed and whenever it is given up, no byte is added or dropped") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  printer out({.text_memory = 4 << 10, .groups = 100, .open_warps = 2});
  std::string all;
  for (int call = 0; call < 20000; ++call) {
    std::string text;
    for (auto size = 1 + random() % 4; size > 0; --size) text += "abcdefg\n"[random() % 8];
    const lane_mask lanes = random() % 2 == 0 ? only_lane(random() % 8) : random() % 256;
    out.call(lanes, text, random() % 4, random() % 2);
    for_each_lane(lanes, [&](uint32_t) { all += text; });
    if (random() % 50 == 0) out.wait(std::chrono::milliseconds(random() % 2000));
    if (random() % 300 == 0)
      out.lines.settle([&](uint16_t, uint64_t) { return static_cast<launch_state>(random() % 3); });
  }
  out.settle();
  std::ranges::sort(all);
  std::ranges::sort(out.text);
  CHECK((out.text == all));
}

}  // namespace
}  // namespace devprint
