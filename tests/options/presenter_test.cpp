#include "lines/presenter.hpp"

#include <fmt/format.h>

#include <map>
#include <random>
#include <sstream>

#include "support/catch.hpp"
#include "support/function_sink.hpp"

namespace devprint {
namespace {

origin thread_of(int32_t thread, uint64_t block = 0, uint64_t launch = 1) {
  return {launch, block, 0, thread, wire::block_extent(4, 2, 2)};
}

struct rig {
  explicit rig(const options& chosen) { stage.configure(chosen); }

  void print(std::string_view text, origin from = thread_of(0), stream which = stream::out) {
    from.which = which;
    stage.write(text, from);
  }

  void beat(int times) {
    for (; times > 0; --times) stage.beat();
  }

  std::string out;
  std::string err;
  test::function_sink streams{
      [this](const line_list& lines) { (lines.which == stream::out ? out : err) += lines.text; }};
  presenter stage{streams};
};

TEST_CASE("with no option, text reaches the sink without a copy and without origins") {
  record_list records;
  append(records.text(), "whole\nopen");
  records.end_record(0);
  line_list received{};
  test::function_sink streams([&](const line_list& lines) { received = lines; });
  presenter stage(streams);
  stage.configure({});
  stage.write(records);
  CHECK(received.text.data() == records.all_text().data());
  CHECK(received.origins.empty());
}

TEST_CASE("a prefix names each line's origin, as far as it is known") {
  rig gpu({.prefix = pattern("{{{device}}} {block} {thread} {block.z}{thread.y}: ")});
  gpu.print("a {rank} %s\n\n", thread_of(13, 1 | uint64_t{2} << 32 | uint64_t{3} << 48));
  gpu.print("shared ", thread_of(0));
  gpu.print("line\n", thread_of(1));
  gpu.print("anybody's\n", {});
  gpu.print("linear\n", {.block = 70000, .thread = 4095});
  CHECK(gpu.out ==
        "{0} 1,2,3 1,1,1 31: a {rank} %s\n"
        "{0} 1,2,3 1,1,1 31: \n"
        "{0} 0,0,0 ? 0?: shared line\n"
        "{?} ? ? ??: anybody's\n"
        "{?} 70000,0,0 4095,0,0 00: linear\n");
}

TEST_CASE("an open line gets one prefix, and is continued in place") {
  rig gpu({.prefix = pattern("> ")});
  gpu.print(".");
  gpu.beat(2);
  CHECK(gpu.out == "> .");
  gpu.print(".\nnext\n");
  CHECK(gpu.out == "> ..\n> next\n");
}

TEST_CASE("taking the prefixes away gives back the text") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  rig gpu({.prefix = pattern("{thread.x}|")});
  std::string sent;
  for (int round = 0; round < 2000; ++round) {
    std::string text(random() % 70, 'x');
    for (char& each : text) each = random() % 25 == 0 ? '\n' : static_cast<char>(random());
    gpu.print(text, thread_of(static_cast<int32_t>(random() % 16)));
    sent += text;
    gpu.beat(static_cast<int>(random() % 3));
  }
  gpu.print("\n");
  std::string stripped;
  std::istringstream lines(gpu.out);
  for (std::string each; std::getline(lines, each);) stripped += each.substr(2) + "\n";
  CHECK((stripped == sent + "\n"));
}

TEST_CASE("repeats are folded within a launch, in the order they first came") {
  rig gpu({.prefix = pattern("{block.x}:{thread.x} "), .dedupe = true});
  for (int32_t thread = 0; thread < 4; ++thread)
    gpu.print(thread % 2 == 0 ? "a\n" : "b\n", thread_of(thread));
  gpu.print("b\n", thread_of(0, 1));
  gpu.print("a\n", thread_of(3, 5, 2));
  gpu.print("open");
  gpu.stage.release();
  CHECK(gpu.out == "0:? a [x2]\n?:? b [x3]\n5:3 a\n0:0 open");
  CHECK(!gpu.stage.holds_text());
}

TEST_CASE("a new line is shown promptly, and its later repeats are summed up") {
  rig gpu({.dedupe = true});
  gpu.print("a\na\n");
  gpu.beat(line_folder::beats_to_show);
  CHECK(gpu.out == "a [x2]\n");
  gpu.print("a\na\nb\na\n");
  gpu.beat(line_folder::beats_to_show);
  CHECK(gpu.out == "a [x2]\nb\n");
  gpu.beat(line_folder::beats_to_forget);
  CHECK(gpu.out == "a [x2]\nb\na [x3]\n");
  CHECK(!gpu.stage.holds_text());
}

TEST_CASE("a flood of one line is not cut up by the clock") {
  rig gpu({.dedupe = true});
  for (int beat = 0; beat < 20; ++beat) {
    for (int line = 0; line < 5000; ++line) gpu.print("a\n");
    gpu.beat(1);
  }
  gpu.stage.release();
  CHECK(gpu.out == "a [x100000]\n");
}

TEST_CASE("folding holds only so many lines, and only so much text") {
  const size_t width = GENERATE(10U, 1000U);
  const size_t lines = std::min(line_folder::most_lines, line_folder::most_text / width + 1);
  rig gpu({.dedupe = true});
  for (size_t line = 0; line < lines; ++line) gpu.print(fmt::format("{:{}}\n", line, width));
  CHECK(gpu.out.size() == lines * (width + 1));
}

TEST_CASE("folded counts add up to what was printed") {
  const unsigned kinds = GENERATE(3U, 1000U, 1000000U);
  std::mt19937 random(kinds);
  rig gpu({.dedupe = true});
  std::map<std::string, uint64_t> sent;
  for (int round = 0; round < 150000; ++round) {
    const std::string text = std::to_string(random() % kinds);
    ++sent[text];
    gpu.print(text + "\n", thread_of(0, 0, random() % 3));
    if (random() % 1200 == 0) gpu.beat(1);
  }
  gpu.stage.finish();
  std::map<std::string, uint64_t> shown;
  std::istringstream lines(gpu.out);
  for (std::string each; std::getline(lines, each);) {
    const size_t mark = each.find(" [x");
    shown[each.substr(0, mark)] +=
        mark == std::string::npos ? 1 : std::stoul(each.substr(mark + 3));
  }
  CHECK((shown == sent));
}

TEST_CASE("the limit keeps lines whole, and counts what was folded into those it holds back") {
  rig gpu({.dedupe = true, .max_lines = 2});
  gpu.print("a\na\nb");
  gpu.stage.release();
  gpu.print("b\nc\nc\nd");
  gpu.stage.release();
  gpu.print("d\n");
  gpu.stage.finish();
  CHECK(gpu.out == "a [x2]\nbb\n");
  CHECK(gpu.err ==
        "devprint: --max-lines is 2, so the lines that follow are held back\n"
        "devprint: --max-lines held back 3 lines\n");
}

TEST_CASE("an assert's message is never held, and follows what was") {
  rig gpu({.prefix = pattern("> "),
           .dedupe = true,
           .max_lines = 1,
           .output = destination::standard_error});
  gpu.print("before\n");
  gpu.print("failed\nfailed\n", {}, stream::err);
  CHECK(gpu.err == "> before\n> failed\n> failed\n");
}

TEST_CASE("an object has the keys that apply to it") {
  rig gpu({.dedupe = true, .format = line_format::jsonl});
  origin logger = thread_of(5, 9);
  logger.level = wire::level::warn;
  gpu.print("a\na\n", logger, stream::err);
  gpu.print("\xff\"", {});
  gpu.stage.release();
  CHECK(gpu.err.substr(gpu.err.find(R"("device")")) ==
        R"("device":0,"block":[9,0,0],"thread":[1,1,0],"stream":"stderr","level":"warn",)"
        R"("count":2,"text":"a"})"
        "\n");
  CHECK(gpu.out.substr(gpu.out.find(R"("device")")) ==
        R"("device":null,"block":null,"thread":null,"newline":false,"text":"\ufffd\"",)"
        R"("hex":"ff22"})"
        "\n");
}

}  // namespace
}  // namespace devprint
