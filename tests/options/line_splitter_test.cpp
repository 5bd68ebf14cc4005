#include "lines/line_splitter.hpp"

#include <random>

#include "sinks/sink.hpp"
#include "support/catch.hpp"

namespace devprint {
namespace {

std::vector<origin> origins_of_lines(std::string_view text, const std::vector<origin_run>& runs) {
  std::vector<origin> found;
  line_splitter splitter;
  const auto keep = [&](const line& each) { found.push_back(each.from); };
  for (const origin_run& run : runs) {
    splitter.feed(text.substr(0, run.size), run.from, keep);
    text.remove_prefix(run.size);
  }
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
  CHECK(origins_of_lines("a\nb\n", {{2, first}, {2}}) == list{first, {}});
}

TEST_CASE("lines add up to the text, however it is cut and flushed") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  line_splitter splitter(16);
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
    splitter.feed(text, {}, receive);
    sent += text;
    if (random() % 8 == 0) splitter.flush(receive);
  }
  splitter.flush(receive);
  CHECK(received == sent);
}

}  // namespace
}  // namespace devprint
