#include "opencl/arrival_log.hpp"

#include <array>
#include <random>

#include "output/pipeline.hpp"
#include "support/catch.hpp"

using namespace devprint;
using namespace devprint::opencl;

namespace {

using call_list = std::vector<std::pair<uint16_t, std::string>>;

call_list through_log(const call_list& calls) {
  arrival_log log;
  arrival_log::lane lane;
  for (const auto& [item, text] : calls) log.begin_call(lane, {.item = item}, text);
  log.begin_taking();
  log.take(lane);
  call_list replayed;
  log.replay([&](caller from, std::string_view text) { replayed.emplace_back(from.item, text); });
  return replayed;
}

std::string lines_of(const call_list& calls) {
  record_list records;
  records.set_block({});
  for (const auto& [item, text] : calls) {
    append(records.text(), text);
    records.end_record(item);
  }
  std::string written;
  pipeline output([&](stream, std::string_view text, origin_runs) { written += text; },
                  grouping_mode::thread);
  output.add(records);
  output.settle([](const block_id&) { return launch_state::finished; });
  return written;
}

}  // namespace

TEST_CASE("a work-item's consecutive calls are joined up to the end of its line") {
  CHECK(through_log({{0, "a"}, {0, "b\n"}, {0, "c"}, {1, "d"}}) ==
        call_list{{0, "ab\n"}, {0, "c"}, {1, "d"}});
}

TEST_CASE("joining calls changes no line") {
  constexpr std::array texts = {"a", "b", "c\n", "\nd", "\n", "e\nf", "\ng\n"};
  std::mt19937 random(GENERATE(1U, 2U));
  for (int round = 0; round < 2000; ++round) {
    call_list calls;
    for (uint16_t item = 0; calls.size() < 12;) {
      if (random() % 3 == 0) item = static_cast<uint16_t>(random() % 3);
      calls.emplace_back(item, texts[random() % texts.size()]);
    }
    REQUIRE(lines_of(through_log(calls)) == lines_of(calls));
  }
}
