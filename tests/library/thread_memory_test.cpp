#include "sources/messages/thread_memory.hpp"

#include <devprint/ostream.hpp>
#include <random>

#include "support/catch.hpp"

namespace devprint {
namespace {

using wire::label;

std::vector<wire::u64> chunk(wire::u32 bits, std::vector<wire::u64> words, wire::u32 id = 0) {
  words.insert(words.begin(), bits | id << label::id_shift | (words.size() + 1));
  return words;
}

std::vector<wire::u64> words_of(const std::optional<whole_message>& message) {
  REQUIRE(message);
  const auto words = message.value_or(whole_message{}).words;
  return {words.begin(), words.end()};
}

TEST_CASE("chunks join by launch, block, thread and message") {
  thread_memory memory;
  const origin block{1, 1};
  CHECK_FALSE(memory.accept(block, 0, 0, chunk(label::has_more, {1})));
  CHECK_FALSE(memory.accept(block, 0, 1, chunk(label::has_more, {2})));
  CHECK_FALSE(memory.accept(block, 0, 0, chunk(label::has_more, {3}, 7)));
  CHECK_FALSE(memory.accept({2, 1}, 0, 0, chunk(label::has_more, {4})));
  CHECK_FALSE(memory.accept({1, 2}, 0, 0, chunk(label::has_more, {5})));
  CHECK(words_of(memory.accept(block, 0, 0, chunk(0, {6}))) == std::vector<wire::u64>{6});
  CHECK_FALSE(memory.accept(block, 0, 0, chunk(label::has_more | label::continues, {7})));
  CHECK(words_of(memory.accept(block, 0, 0, chunk(label::continues, {8}))) ==
        std::vector<wire::u64>{1, 7, 8});
  CHECK(words_of(memory.accept(block, 0, 0, chunk(label::continues, {9}, 7))) ==
        std::vector<wire::u64>{3, 9});
}

TEST_CASE("a message whose start was lost is dropped whole") {
  thread_memory memory;
  CHECK_FALSE(memory.accept({}, 0, 0, chunk(label::has_more | label::continues, {1})));
  CHECK_FALSE(memory.accept({}, 0, 0, chunk(label::continues, {2})));
}

TEST_CASE("settings belong to one thread's stream, and last while they are in use") {
  constexpr size_t warps_kept = 4;
  constexpr auto to_hex = wire::settings_change::from(hex);
  thread_memory memory(warps_kept);
  const auto base_of = [&](uint64_t block, uint32_t thread, wire::u32 bits = 0) {
    return memory.accept({1, block}, 0, thread, chunk(label::is_stream | bits, {}))
        .value_or(whole_message{})
        .state.get(wire::stream_setting::base);
  };
  const auto set_hex = [&](uint64_t block) {
    memory.accept(
        {1, block}, 0, 3,
        chunk(label::is_stream | label::has_settings, {hex, 0, to_hex.mask, to_hex.bits}));
  };
  CHECK_FALSE(memory.has_settings());
  set_hex(0);
  set_hex(1);
  CHECK(memory.has_settings());
  CHECK(base_of(1, 3) == 1);
  CHECK(base_of(0, 2) == 0);
  CHECK(base_of(0, 3, label::to_stderr) == 0);
  for (uint64_t block = 2; block < 10 * warps_kept; ++block) {
    set_hex(block);
    CHECK(base_of(0, 3) == 1);
  }
  CHECK(base_of(1, 3) == 0);
}

TEST_CASE("each lane keeps its settings, whichever lanes change theirs together") {
  std::mt19937_64 random(GENERATE(1U, 2U));
  thread_memory memory;
  std::array<stream_state, most_lanes> wanted;
  for (int round = 0; round < 300; ++round) {
    const lane_mask lanes = round % 3 == 0 ? all_lanes : random();
    const stream_use use{true, false, true, random() % 8, random() % 8};
    std::vector<lanes_in_state> before;
    memory.use_stream({}, 0, lanes, use, before);
    std::array<stream_state, most_lanes> found = wanted;
    for_each_lane(lanes, [&](uint32_t lane) { found[lane] = {}; });
    for (const lanes_in_state& each : before)
      for_each_lane(each.lanes, [&](uint32_t lane) { found[lane] = each.state; });
    REQUIRE(found == wanted);
    for_each_lane(lanes, [&](uint32_t lane) { wanted[lane].apply({use.mask, use.bits}); });
  }
}

}  // namespace
}  // namespace devprint
