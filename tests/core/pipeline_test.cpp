#include "core/pipeline.hpp"

#include <unistd.h>

#include <filesystem>
#include <future>
#include <random>

#include "support/catch.hpp"
#include "support/function_sink.hpp"

namespace devprint {
namespace {

using namespace std::chrono_literals;

struct rig {
  void fill(std::string_view text, uint32_t thread = 0) {
    records.set_origin(from);
    append(records.text(), text);
    records.end_record(thread);
  }
  void print(std::string_view text, uint32_t thread = 0) {
    fill(text, thread);
    output.add(records);
  }

  std::mutex sink_mutex;
  std::string shown;
  test::function_sink streams{[this](const line_list& lines) {
    const std::lock_guard lock(sink_mutex);
    shown += lines.text;
  }};
  pipeline output{streams};
  origin from{.launch = 1, .block = 5, .device = 3, .source = 1};
  record_list records;
};

TEST_CASE_METHOD(rig,
                 "diverted lines keep their origin, and bypass the sink until it is restored") {
  std::vector<std::pair<std::string, origin>> received;
  const auto keep = [&](std::string_view text, const origin& its) {
    received.emplace_back(text, its);
  };
  test::function_sink other([&](const line_list& lines) { test::for_each_line(lines, keep); },
                            true);
  from.which = stream::err;
  from.level = wire::level::warn;
  from.site = 77;

  output.divert_lines(&other);
  print("care", 13);
  print("ful\n", 13);
  output.add_text(stream::out, "open");
  output.divert_lines(nullptr);
  print("shown\n");
  CHECK(received == decltype(received){{"careful\n", from.with_thread(13)}, {"open", {}}});
  CHECK(shown == "shown\n");
}

TEST_CASE_METHOD(rig, "a line that has only paused is not shown where other processes may write") {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("devprint-test-{}", getpid());
  output.configure({.output = destination::file, .path = pattern(path.string())});
  print("paused");
  std::this_thread::sleep_for(60ms);
  output.release();
  CHECK(!std::filesystem::exists(path));
  output.settle(from.source, launch_state::finished);
  CHECK(std::filesystem::remove(path));
}

TEST_CASE_METHOD(rig, "records are assembled while a sink is blocked") {
  std::unique_lock blocked(sink_mutex);
  fill("first\n");
  output.submit(records);
  auto writer = std::async(std::launch::async, [&] { output.flush(); });
  for (const char* text : {"sec", "ond\n"}) {
    fill(text);
    output.submit(records);
  }
  CHECK_FALSE(output.is_idle());
  blocked.unlock();
  writer.get();
  output.flush();
  CHECK(shown == "first\nsecond\n");
  CHECK(output.is_idle());
}

TEST_CASE_METHOD(rig, "lines that many threads encode come out as if one had") {
  std::mt19937 random(GENERATE(1U, 2U));
  output.configure({.grouping = grouping_mode::arrival, .prefix = pattern("{thread.x}: ")});
  std::string wanted;
  {
    std::array<std::jthread, 3> helpers;
    for (std::jthread& each : helpers) {
      each = std::jthread([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          if (!output.help()) std::this_thread::yield();
        }
      });
    }
    for (uint32_t round = 0; round < 100; ++round) {
      // A line may begin in one list and end in the next.
      const std::string text(random() % 300, 'x');
      for (auto left = random() % 60; left > 0; --left) {
        fill(text + "a\n", round);
        wanted += fmt::format("{}: {}a\n", round, text);
      }
      if (random() % 4 == 0) {
        fill("b", round);
        output.submit(records);
        fill("c\n", round);
        wanted += fmt::format("{}: bc\n", round);
      } else {
        output.submit(records);
      }
    }
    output.add(records);
  }
  CHECK((shown == wanted));
}

TEST_CASE_METHOD(rig, "the clock polls a source until it is asleep, and again once it is woken") {
  struct counter final : source {
    activity poll() override { return ++polls < 3 ? activity::text : activity::asleep; }
    void flush() override {}
    void finish(bool /*have_kernels_finished*/) override {}

    std::atomic<int> polls = 0;
  };
  const auto polled = std::make_shared<counter>();
  output.add_source(polled);
  output.wake();
  int settled = 0;
  while (settled < 3 || polled->polls != settled) {
    settled = polled->polls;
    std::this_thread::sleep_for(150ms);
  }
  output.wake();
  for (int tries = 0; tries < 5000 && polled->polls == settled; ++tries)
    std::this_thread::sleep_for(1ms);
  CHECK(polled->polls > settled);
}

}  // namespace
}  // namespace devprint
