#include "messages/thread_memory.hpp"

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
  return {message->words.begin(),
          message->words.end()};  // NOLINT(bugprone-unchecked-optional-access)
}

TEST_CASE("chunks join by launch, block, thread and message") {
  thread_memory memory;
  const block_id block{1, 1, 1};
  CHECK_FALSE(memory.accept(block, 0, chunk(label::has_more, {1})));
  CHECK_FALSE(memory.accept(block, 1, chunk(label::has_more, {2})));
  CHECK_FALSE(memory.accept(block, 0, chunk(label::has_more, {3}, 7)));
  CHECK_FALSE(memory.accept({1, 2, 1}, 0, chunk(label::has_more, {4})));
  CHECK_FALSE(memory.accept({1, 1, 2}, 0, chunk(label::has_more, {5})));
  CHECK(words_of(memory.accept(block, 0, chunk(0, {6}))) == std::vector<wire::u64>{6});
  CHECK_FALSE(memory.accept(block, 0, chunk(label::has_more | label::continues, {7})));
  CHECK(words_of(memory.accept(block, 0, chunk(label::continues, {8}))) ==
        std::vector<wire::u64>{1, 7, 8});
  CHECK(words_of(memory.accept(block, 0, chunk(label::continues, {9}, 7))) ==
        std::vector<wire::u64>{3, 9});
}

TEST_CASE("a message whose start was lost is dropped whole") {
  thread_memory memory;
  CHECK_FALSE(memory.accept({}, 0, chunk(label::has_more | label::continues, {1})));
  CHECK_FALSE(memory.accept({}, 0, chunk(label::continues, {2})));
}

TEST_CASE("a statement's effect on a stream does not depend on the statement before it") {
  using wire::head;
  using wire::token;
  const std::vector<std::vector<wire::u64>> pieces = {{hex},
                                                      {oct},
                                                      {setw(3)},
                                                      {setw(4)},
                                                      {head(token::character, 'a')},
                                                      {head(token::character, 'b')},
                                                      {head(token::float64), hex},
                                                      {head(token::text, 8), oct},
                                                      {head(token::text, 0)},
                                                      {head(token::group), hex, head(token::end)},
                                                      {head(token::list, 1), head(token::boolean)}};
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  thread_memory memory;
  std::array<stream_state, 4> expected{};
  for (int round = 0; round < 20000; ++round) {
    std::vector<wire::u64> words;
    while (words.size() < 2)
      std::ranges::copy(pieces[random() % pieces.size()], std::back_inserter(words));
    const auto thread = static_cast<uint32_t>(random() % expected.size());
    const auto sent = chunk(label::is_stream | label::has_settings, words);
    REQUIRE(memory.accept({}, thread, sent).value_or(whole_message{}).state == expected[thread]);
    token_reader tokens(words);
    expected[thread].follow(tokens, [](token_reader& value) { value.skip(); });
  }
}

TEST_CASE("settings belong to one thread's stream, and last while they are in use") {
  constexpr size_t groups_kept = 4;
  thread_memory memory(groups_kept);
  const auto base_of = [&](uint64_t block, uint32_t thread, wire::u32 bits = 0) {
    return memory.accept({1, 1, block}, thread, chunk(label::is_stream | bits, {}))
        .value_or(whole_message{})
        .state.base;
  };
  const auto set_hex = [&](uint64_t block) {
    memory.accept({1, 1, block}, 3, chunk(label::is_stream | label::has_settings, {hex}));
  };
  CHECK_FALSE(memory.is_needed({1, 1, 0}, 0, label::is_stream));
  set_hex(0);
  set_hex(1);
  CHECK(memory.is_needed({1, 1, 0}, 0, label::is_stream));
  CHECK_FALSE(memory.is_needed({1, 1, 0}, 32, label::is_stream));
  CHECK(base_of(0, 2) == 0);
  CHECK(base_of(0, 3, label::to_stderr) == 0);
  for (uint64_t block = 2; block < 10 * groups_kept; ++block) {
    set_hex(block);
    CHECK(base_of(0, 3) == 1);
  }
  CHECK_FALSE(memory.is_needed({1, 1, 1}, 0, label::is_stream));
}

}  // namespace
}  // namespace devprint
