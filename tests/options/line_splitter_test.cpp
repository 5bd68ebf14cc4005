#include "lines/line_splitter.hpp"

#include <random>

#include "core/pipeline.hpp"
#include "support/catch.hpp"

namespace devprint {
namespace {

std::vector<origin> origins_of_lines(std::string_view text, const std::vector<origin_run>& runs) {
  std::vector<origin> found;
  line_splitter(stream::out).feed(text, runs, [&](const line& each) {
    found.push_back(each.from);
  });
  return found;
}

TEST_CASE("a line has the origin that its parts share") {
  const origin first{.launch = 1, .block = 7, .device = 0, .thread = 1};
  const origin neighbour{.launch = 1, .block = 7, .device = 0, .thread = 2};
  const origin far{.launch = 1, .block = 8, .device = 0, .thread = 1};
  using list = std::vector<origin>;

  CHECK(origins_of_lines("ab\nc\n", {{1, first}, {4, first}}) == list{first, first});
  CHECK(origins_of_lines("ab\n", {{1, first}, {2, neighbour}}) ==
        list{{.launch = 1, .block = 7, .device = 0}});
  CHECK(origins_of_lines("ab\n", {{1, first}, {2, far}}) == list{{.launch = 1, .device = 0}});
  CHECK(origins_of_lines("a\nb\n", {{1, first}, {3, far}}) == list{first, far});
  CHECK(origins_of_lines("a\nb\n", {{2, first}}) == list{first, {}});
}

TEST_CASE("lines add up to the text, however it is cut and flushed") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  line_splitter splitter(stream::out, 16);
  std::string sent;
  std::string received;
  const auto receive = [&](const line& each) {
    REQUIRE(each.text.find('\n') == std::string_view::npos);
    REQUIRE(each.continued == (!received.empty() && received.back() != '\n'));
    received.append(each.text).append(each.ended ? "\n" : "");
  };
  for (int round = 0; round < 1000; ++round) {
    std::string text(random() % 20, 'x');
    for (char& each : text) each = random() % 9 == 0 ? '\n' : static_cast<char>(random());
    const std::array runs = {origin_run{random() % 12}, origin_run{random() % 12}};
    splitter.feed(text, runs, receive);
    sent += text;
    if (random() % 8 == 0) splitter.flush(receive);
  }
  splitter.flush(receive);
  CHECK(received == sent);
}

TEST_CASE("diverted lines bypass the sink until it is restored") {
  std::string shown;
  std::vector<std::string> received;
  pipeline output([&](stream, std::string_view text, origin_runs) { shown += text; },
                  grouping_mode::thread);
  record_list records;
  records.set_block({.source = output.new_source(3),
                     .index = 5,
                     .extent = wire::block_extent(4, 2, 2),
                     .which = stream::err,
                     .level = wire::level::warn});
  append(records.text(), "careful\n");
  records.end_record(13);

  output.divert_lines([&](const line& each) {
    received.emplace_back(each.text);
    if (!each.ended) return;
    CHECK(each.which == stream::err);
    CHECK(each.from.device == 3);
    CHECK(each.from.block == 5);
    CHECK(each.from.level == wire::level::warn);
    CHECK(each.from.thread_coordinates() == origin::coordinates{1, 1, 1});
  });
  output.add(records);
  output.add_text(stream::out, "open");
  output.divert_lines(nullptr);
  output.add(records);
  CHECK(received == std::vector<std::string>{"careful", "open"});
  CHECK(shown == "careful\n");
}

}  // namespace
}  // namespace devprint
