#include "opencl/arrival_log.hpp"

#include <array>
#include <string>

#include "support/catch.hpp"

using namespace devprint::opencl;

TEST_CASE("the calls of several threads are replayed in the order they arrived") {
  arrival_log log;
  std::array<arrival_log::lane, 2> lanes;
  for (const char* text : {"a", "bc"}) {
    log.add(lanes[1], {.item = 1}, text);
    log.add(lanes[0], {.item = 0}, text);
    log.add(lanes[1], {.item = 2}, text);
  }
  log.begin_taking();
  for (arrival_log::lane& each : lanes) log.take(each);
  std::string replayed;
  log.replay([&](caller from, std::string_view text) {
    replayed.append(std::to_string(from.item)).append(text);
  });
  CHECK(replayed == "1a0a2a1bc0bc2bc");
  CHECK(log.empty());
}
