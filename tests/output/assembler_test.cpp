#include "assemble/assembler.hpp"

#include <algorithm>
#include <random>
#include <sstream>
#include <utility>

#include "support/catch.hpp"

namespace devprint {
namespace {

using namespace std::chrono_literals;

struct printer {
  explicit printer(size_t memory_cap = assembler::default_memory_cap)
      : lines([this](stream, std::string_view more) { text += more; }, memory_cap) {}

  void print(uint32_t thread, std::string_view call, uint64_t block = 0, uint64_t launch = 1) {
    record_list records;
    records.set_block({1, launch, block});
    append(records.text(), call);
    records.end_record(thread);
    lines.add(records);
  }

  // Three threads in step, with their number in place of '#'.
  void all_print(std::string call, uint64_t block = 0, uint64_t launch = 1) {
    const size_t mark = call.find('#');
    for (uint32_t thread = 0; thread < 3; ++thread) {
      if (mark != std::string::npos) call[mark] = static_cast<char>('0' + thread);
      print(thread, call, block, launch);
    }
  }

  void wait(std::chrono::milliseconds time) {
    for (; time > 0ms; time -= 10ms) lines.tick(10ms);
  }

  const std::string& settle(launch_state state = launch_state::finished) {
    lines.settle([=](const block_id&) { return state; });
    return text;
  }

  std::string text;
  assembler lines;
};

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
  records.set_block({1, 1, 0});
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

TEST_CASE("sharing in one block leaves another's lines whole") {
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

TEST_CASE("lines are held for at most 3 s") {
  printer out;
  out.all_print("# ");
  out.print(0, "\n");
  out.wait(2800ms);
  CHECK(out.text.empty());
  out.wait(190ms);
  CHECK(out.text == "0 1 2 \n");
}

TEST_CASE("slow lines that overlap one after another stay whole") {
  printer out;
  out.print(0, "a");
  out.print(0, "x\n", 1);
  out.wait(1900ms);
  out.print(1, "b");
  out.print(0, "A\n");
  out.wait(1900ms);
  CHECK(out.text.starts_with("aA\nx\n"));
  out.print(1, "B\n");
  CHECK(out.text == "aA\nx\nbB\n");
}

TEST_CASE("a sync closes only the launches that it proves finished") {
  printer out;
  out.all_print("T#:", 0, 1);
  out.all_print("# ", 0, 2);
  out.print(0, "whole\n", 0, 3);
  out.print(1, "open", 0, 3);
  out.lines.settle([](const block_id& block) {
    return std::array{launch_state::running, launch_state::finished,
                      launch_state::unknown}[block.launch - 1];
  });
  CHECK(out.text == "0 1 2 whole\n");
  out.all_print(" end\n", 0, 1);
  CHECK(out.settle() == "0 1 2 whole\nT0: end\nT1: end\nT2: end\nopen");
}

TEST_CASE("at the memory cap, whole lines overtake an open one") {
  printer out(64 << 10);
  out.print(0, "slow");
  out.print(1, "slower");
  for (int line = 0; line < 10000; ++line) out.print(0, "x\n", 1);
  CHECK(out.text.size() > 15000);
  out.print(0, " end\n");
  out.print(1, " end\n");
  CHECK(out.text.find("slow end\nslower end\n") != std::string::npos);
}

TEST_CASE("at the memory cap, lines of many calls are packed and stay whole") {
  printer out(64 << 10);
  std::string expected;
  for (int call = 0; call < 200; ++call) {
    for (uint64_t block = 0; block < 20; ++block) out.all_print("#", block);
  }
  for (uint64_t block = 0; block < 20; ++block) {
    out.all_print("\n", block);
    for (const char thread : {'0', '1', '2'}) expected += std::string(200, thread) + "\n";
  }
  CHECK((out.text == expected));
}

TEST_CASE("at the memory cap, a shared flood flows in arrival order") {
  printer out(64 << 10);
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
  printer out;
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
    if (random() % 500 == 0) out.settle(launch_state::unknown);
  }
  for (uint32_t thread = 0; thread < threads; ++thread) print(thread, true);

  std::vector<std::vector<std::string>> found(threads);
  std::istringstream text(out.text);
  for (std::string line; std::getline(text, line);) found.at(std::stoul(line)).push_back(line);
  CHECK((found == expected));
}

TEST_CASE("whatever is printed and whenever it is given up, no byte is added or dropped") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  printer out(16 << 10);
  std::string all;
  for (int call = 0; call < 20000; ++call) {
    std::string text;
    for (auto size = 1 + random() % 4; size > 0; --size) text += "abcdefg\n"[random() % 8];
    out.print(static_cast<uint32_t>(random() % 8), text, random() % 4);
    all += text;
    if (random() % 50 == 0) out.wait(std::chrono::milliseconds(random() % 2000));
    if (random() % 300 == 0)
      out.lines.settle([&](const block_id&) { return static_cast<launch_state>(random() % 4); });
  }
  out.settle();
  std::ranges::sort(all);
  std::ranges::sort(out.text);
  CHECK((out.text == all));
}

}  // namespace
}  // namespace devprint
